// Other people's implementations of the launch measurement, and of replaying a log.

#include <fmt/core.h>

#include <random>

#include "base/file.h"
#include "tests/support/expect.h"
#include "tests/support/measurement_cases.h"
#include "tests/support/oracle.h"
#include "tests/support/process.h"
#include "verifier/boot/snp_launch.h"
#include "verifier/event_log.h"

namespace verbatim::testing {
namespace {

using namespace verifier;
using namespace verifier::boot;

TEST(BootOracle, SevSnpMeasureAgreesOnAThousandGuests) {
  REQUIRE_SHARED_DATA();
  SKIP_UNLESS(has_oracle(kSnpOracle), "pip, for scripts/build-oracles");
  constexpr const char* kTypes[] = {"EPYC",       "EPYC-v4",       "EPYC-IBPB", "EPYC-Rome-v2",
                                    "EPYC-Milan", "EPYC-Genoa-v1", "EPYC-Turin"};
  const std::string tables = read_shared("measurement/snp/firmware/amdsev-tables.bin");
  std::mt19937_64 random(17);
  const auto bytes = [&](size_t size, unsigned first = 0, unsigned count = 256) {
    std::string made(size, '\0');
    for (char& byte : made) byte = static_cast<char>(first + random() % count);
    return made;
  };
  std::string questions;
  std::string answers;
  for (int i = 0; i < 1000; ++i) {
    const std::string firmware = bytes(random() % 3 * kPageSize) + tables;
    const std::string kernel = bytes(random() % 300);
    const std::string initrd = bytes(random() % 300);
    const std::string cmdline = bytes(random() % 200, ' ', 95);
    const char* type = kTypes[random() % std::size(kTypes)];
    SnpLaunch launch = {.firmware_digest = snp_firmware_digest(firmware),
                        .tables = read_snp_tables(firmware),
                        .vcpus = static_cast<uint32_t>(1 + random() % (i % 10 == 0 ? 64 : 4)),
                        .vcpu_type = vcpu_type_named(type),
                        .guest_features = i % 2 == 0 ? 1 : random()};
    if (i % 7 != 0) launch.kernel_sha256 = digest(HashAlgorithm::kSha256, kernel);
    if (i % 7 > 2) launch.initrd_sha256 = digest(HashAlgorithm::kSha256, initrd);
    questions += Json(Json::Object{{"firmware", to_hex(firmware)},
                                   {"kernel", launch.kernel_sha256 ? Json(to_hex(kernel)) : Json()},
                                   {"initrd", launch.initrd_sha256 ? Json(to_hex(initrd)) : Json()},
                                   {"cmdline", cmdline},
                                   {"vcpus", launch.vcpus},
                                   {"vcpu_type", type},
                                   {"guest_features", launch.guest_features}})
                     .dump() +
                 '\n';
    answers += to_hex(measurement_of(launch, cmdline)) + '\n';
  }
  const Outcome outcome = run_program({oracle_path(kSnpOracle)}, questions);
  EXPECT_TRUE(outcome.out == answers) << outcome.err;
}

TEST(BootOracle, GoEventlogAgreesOnEachLog) {
  REQUIRE_SHARED_DATA();
  SKIP_UNLESS(has_oracle(kEventLogOracle), "Go, for scripts/build-oracles");
  for (const MeasurementCase& test : cases_with_a_log()) {
    SCOPED_TRACE(test.name());
    std::string bytes = read_file(test.path("log"));
    const EventLog log = parse_event_log(bytes);
    // It takes neither zeros as padding, nor the header that the attestation agent makes.
    if (!log.has_boot) continue;
    bytes.resize(log.size);
    Words command = {oracle_path(kEventLogOracle),
                     log.kind == EventLog::Kind::kTdx ? "tdx" : "vtpm"};
    for (const auto& [index, value] : log.registers)
      command.push_back(fmt::format("{}={}", index, to_hex(value)));
    std::string digests;
    for (const Event& event : log.events) {
      if (event.index) digests += to_hex(event.digest) + '\n';
    }
    const Outcome outcome = run_program(command, bytes);
    EXPECT_EQ(outcome.out, digests) << outcome.err;
    bytes[bytes.rfind(log.events.back().digest)] ^= 1;
    EXPECT_EQ(run_program(command, bytes).exit_code, 1);
  }
}

}  // namespace
}  // namespace verbatim::testing
