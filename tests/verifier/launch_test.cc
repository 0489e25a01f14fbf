// Predictions, against published vectors and values that hardware has reported.

#include "base/file.h"
#include "base/utf8.h"
#include "tests/support/expect.h"
#include "tests/support/measurement_cases.h"
#include "tests/support/simulated_boot.h"
#include "verifier/boot/kernel.h"
#include "verifier/boot/snp_launch.h"
#include "verifier/boot/tdx_launch.h"
#include "verifier/event_log.h"

namespace verbatim::testing {
namespace {

using namespace verifier;
using namespace verifier::boot;
using enum HashAlgorithm;

uint32_t number_at(const Json& object, std::string_view key) {
  return static_cast<uint32_t>(object.at(key).unsigned_integer());
}

SnpLaunch launch_of(const MeasurementCase& test) {
  const Json& inputs = test.inputs();
  SnpLaunch launch = {
      .firmware_digest = bytes_at(inputs, "firmware_digest"),
      .vcpus = number_at(inputs, "vcpus"),
      .vcpu_type = vcpu_type_named(inputs.at("vcpu_type").string()),
      .guest_features = std::stoull(inputs.at("guest_features").string(), nullptr, 16)};
  if (test.has_file("firmware_tables")) {
    launch.tables = read_snp_tables(read_file(test.path("firmware_tables")));
    if (!inputs.at("kernel").is_null())
      launch.kernel_sha256 = launch.initrd_sha256 = digest(kSha256, "");
    return launch;
  }
  launch.tables = {
      {}, number_at(inputs, "ap_reset_address"), number_at(inputs, "hashes_table_gpa")};
  for (const Json& section : inputs.at("sections").array()) {
    launch.tables.sections.push_back(
        {number_at(section, "gpa"), number_at(section, "size"), number_at(section, "type")});
  }
  launch.kernel_sha256 = bytes_at(inputs, "kernel_sha256");
  launch.initrd_sha256 = bytes_at(inputs, "initrd_sha256");
  return launch;
}

TEST(SnpLaunch, GivesEachVectorAndARealReportsMeasurement) {
  REQUIRE_SHARED_DATA();
  for (const MeasurementCase& test : measurement_cases("snp/")) {
    if (test.has_file("firmware")) continue;  // The command's test has it.
    SCOPED_TRACE(test.name());
    const Json& line = test.inputs().at("cmdline");
    const auto measure = [&] {
      return measurement_of(launch_of(test), line.is_null() ? "" : line.string());
    };
    if (const Json* error = test.expected().find("error")) {
      EXPECT_CONTAINS(refusal(measure).what(), error->string());
    } else {
      EXPECT_EQ(to_hex(measure()), test.expected().at("measurement").string());
    }
  }
}

TEST(TdxLaunch, GivesMrtdInBothOrders) {
  REQUIRE_SHARED_DATA();
  const MeasurementCase test = measurement_case("tdx/mrtd");
  const std::string firmware = read_file(test.path("firmware"));
  const std::vector<TdxSection> sections = read_tdx_sections(firmware);
  EXPECT_EQ(mrtd_of(sections, false), bytes_at(test.expected(), "mrtd"));
  EXPECT_EQ(mrtd_of(sections, true), bytes_at(test.expected(), "mrtd_two_pass"));
  EXPECT_EQ(variables_digest(sections), bytes_at(test.expected(), "cfv_digest"));
}

TEST(TdxLaunch, GivesTheRtmr0OfRealPods) {
  REQUIRE_SHARED_DATA();
  const MeasurementCase test = measurement_case("tdx/kata-4.4-rtmr0");
  std::vector<TdxSection> sections;
  for (const Json& each : test.inputs().at("hob_and_temporary_sections").array()) {
    sections.push_back(
        {"", number_at(each, "gpa"), number_at(each, "size"), number_at(each, "type")});
  }
  for (const Json& row : test.expected().at("rows").array()) {
    const Json& events = row.at("events");
    const HostDigests host = {bytes_at(events, "acpi_loader"),
                              bytes_at(events, "acpi_rsdp"),
                              bytes_at(events, "acpi_tables"),
                              bytes_at(events, "smbios"),
                              {bytes_at(events, "Boot0000")}};
    const std::string hob = hob_digest(sections, number_at(row, "memory_mib"));
    EXPECT_EQ(replay(kSha384, rtmr0_digests(hob, bytes_at(events, "cfv"), host, false)),
              bytes_at(row, "rtmr0"));
  }
}

TEST(TdxLaunch, GivesTheRegistersOfRealLogsUnderOlderFirmware) {
  REQUIRE_SHARED_DATA();
  for (const char* name : {"ccel/ovmf-direct-boot", "ccel/direct-boot-live"}) {
    const MeasurementCase test = measurement_case(name);
    const Json& expected = test.expected();
    const std::vector<std::string> events =
        parse_event_log(read_file(test.path("log"))).digests_of(0);
    const bool is_older = name == std::string_view("ccel/ovmf-direct-boot");
    const HostDigests host = {events.at(8), events.at(9), events.at(10), {}, {events.at(12)}};
    EXPECT_EQ(rtmr0_digests(events[0], events[1], host, is_older), events);
    EXPECT_EQ(rtmr1_of(bytes_at(expected, "kernel_digest"), !is_older),
              bytes_at(expected, "rtmr1"));
    EXPECT_EQ(rtmr2_of(bytes_at(expected, "cmdline_digest"), bytes_at(expected, "initrd_digest")),
              bytes_at(expected, "rtmr2"));
  }
}

TEST(TdxLaunch, NamesTheInitrdWhereEachFirmwareDoes) {
  REQUIRE_SHARED_DATA();
  const MeasurementCase prefix = measurement_case("tdx/initrd-prefix");
  EXPECT_EQ(rtmr2_of(cmdline_digest(prefix.inputs().at("cmdline").string(), InitrdPlace::kPrefix),
                     bytes_at(prefix.inputs(), "initrd_sha384")),
            bytes_at(prefix.expected(), "rtmr2"));
  const MeasurementCase suffix = measurement_case("tdx/kata-go-initrd");
  EXPECT_EQ(cmdline_digest(read_file(suffix.path("cmdline")), InitrdPlace::kSuffix),
            bytes_at(suffix.expected(), "cmdline_digest"));
}

// `boot-test --check measure` compares a real kernel's digest with OVMF's.
TEST(Kernel, EveryByteCountsButTheChecksumAndTheSignature) {
  const std::string kernel = simulated_kernel("code") + "tail";
  const std::string original = authenticode_digest(kernel);
  for (size_t at = 0; at < kernel.size(); ++at) {
    std::string changed = kernel;
    changed[at] ^= 1;
    std::string found;
    refusal([&] { return found = authenticode_digest(changed); });
    const bool is_left_out = (at >= 0x98 && at < 0x9C) || (at >= 0xE8 && at < 0xEC);
    EXPECT_EQ(found == original, is_left_out) << at;
  }
  std::string with_signature = kernel + "signature";
  with_signature[0xEC] = 9;
  EXPECT_EQ(authenticode_digest(with_signature), original);
  EXPECT_CONTAINS(refusal([] { return authenticode_digest("\177ELF"); }).what(), "vmlinuz");
}

TEST(Firmware, IsRefusedWithThePlaceAndCause) {
  REQUIRE_SHARED_DATA();
  const std::string snp = read_shared("measurement/snp/firmware/amdsev-tables.bin");
  EXPECT_CONTAINS(refusal([&] { return read_snp_tables(snp + '\n'); }).what(), "has 4097 bytes");
  EXPECT_CONTAINS(refusal([] { return read_snp_tables(std::string(4096, 'a')); }).what(),
                  "offset 0xfd0: OVMF's footer");
  EXPECT_CONTAINS(refusal([&] { return read_tdx_sections(snp); }).what(),
                  "offset 0x640: the file does not hold");
  std::string huge = snp;
  huge[huge.find("ASEV") + 23] = 0x70;
  EXPECT_CONTAINS(refusal([&] { return read_snp_tables(huge); }).what(), "over 64 MiB");
}

}  // namespace
}  // namespace verbatim::testing
