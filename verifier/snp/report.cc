#include "verifier/snp/report.h"

#include <fmt/core.h>

#include "base/byte_reader.h"
#include "base/error.h"

namespace verbatim::verifier::snp {
namespace {

constexpr size_t kSignedSize = 0x2A0;
constexpr uint32_t kOldestVersion = 2;
constexpr uint32_t kNewestVersion = 5;
constexpr uint32_t kEcdsaP384Sha384 = 1;

uint32_t read_version(ByteReader& reader) {
  const auto version = reader.little_endian<uint32_t>("VERSION");
  if (version >= kOldestVersion && version <= kNewestVersion) return version;
  const std::string message =
      fmt::format("offset 0x0: VERSION is {}, and only {} to {} are supported", version,
                  kOldestVersion, kNewestVersion);
  if (version > kNewestVersion && version <= 0xFF) {
    throw CannotDecide("report_version", message + "; use a newer verifier");
  }
  throw BadInput("report_version", message);
}

uint64_t read_policy(ByteReader& reader) {
  const auto policy = reader.little_endian<uint64_t>("POLICY");
  if ((policy >> 17 & 1) != 0) return policy;
  throw BadInput("report_policy", "offset 0x8: bit 17 of POLICY is 0, and must be 1");
}

void read_signature_algorithm(ByteReader& reader) {
  const auto algorithm = reader.little_endian<uint32_t>("SIGNATURE_ALGO");
  if (algorithm == kEcdsaP384Sha384) return;
  throw BadInput("report_algorithm",
                 fmt::format("offset 0x34: SIGNATURE_ALGO is {}, not 1 (ECDSA P-384)", algorithm));
}

SigningKey signing_key_of(uint32_t key_info) {
  const uint32_t key = key_info >> 2 & 7;
  if (key == 0) return SigningKey::kVcek;
  if (key == 1) return SigningKey::kVlek;
  throw BadInput("report_signing_key",
                 fmt::format("offset 0x48: SIGNING_KEY is {}, not 0 (VCEK) or 1 (VLEK)", key));
}

// Reserved bytes and unknown flags are passed over if they are signed: only firmware can set them,
// and newer firmware does.
void read_signed_fields(ByteReader reader, Report& report) {
  const auto byte = [&](std::string_view field) { return reader.little_endian<uint8_t>(field); };
  report.version = read_version(reader);                                   // 0x000
  report.guest_svn = reader.little_endian<uint32_t>("GUEST_SVN");          // 0x004
  report.policy = read_policy(reader);                                     // 0x008
  reader.skip(32, "FAMILY_ID and IMAGE_ID");                               // 0x010
  report.vmpl = reader.little_endian<uint32_t>("VMPL");                    // 0x030
  read_signature_algorithm(reader);                                        // 0x034
  report.current_tcb = reader.bytes(8, "CURRENT_TCB");                     // 0x038
  report.platform_info = reader.little_endian<uint64_t>("PLATFORM_INFO");  // 0x040
  report.key_info = reader.little_endian<uint32_t>("KEY_INFO");            // 0x048
  report.signing_key = signing_key_of(report.key_info);
  reader.skip(4, "reserved");                                        // 0x04C
  report.report_data = reader.bytes(64, "REPORT_DATA");              // 0x050
  report.measurement = reader.bytes(48, "MEASUREMENT");              // 0x090
  report.host_data = reader.bytes(32, "HOST_DATA");                  // 0x0C0
  report.id_key_digest = reader.bytes(48, "ID_KEY_DIGEST");          // 0x0E0
  report.author_key_digest = reader.bytes(48, "AUTHOR_KEY_DIGEST");  // 0x110
  report.report_id = reader.bytes(32, "REPORT_ID");                  // 0x140
  reader.skip(32, "REPORT_ID_MA");                                   // 0x160
  report.reported_tcb = reader.bytes(8, "REPORTED_TCB");             // 0x180
  const Cpuid cpuid = {byte("CPUID_FAM_ID"), byte("CPUID_MOD_ID"), byte("CPUID_STEP")};
  if (report.version >= 3) report.cpuid = cpuid;
  reader.skip(21, "reserved");                              // 0x18B
  report.chip_id = reader.bytes(64, "CHIP_ID");             // 0x1A0
  report.committed_tcb = reader.bytes(8, "COMMITTED_TCB");  // 0x1E0
  report.firmware = {byte("CURRENT_BUILD"), byte("CURRENT_MINOR"), byte("CURRENT_MAJOR")};
  reader.skip(5, "the committed firmware version");   // 0x1EB
  report.launch_tcb = reader.bytes(8, "LAUNCH_TCB");  // 0x1F0
  if (report.version >= 5) {
    report.launch_mit_vector = reader.little_endian<uint64_t>("LAUNCH_MIT_VECTOR");    // 0x1F8
    report.current_mit_vector = reader.little_endian<uint64_t>("CURRENT_MIT_VECTOR");  // 0x200
  }
}

void read_signature(ByteReader reader, Report& report) {
  // All 72 bytes of each integer are kept, so any of the top 24 that is set puts it out of range.
  const std::string_view r = reader.bytes(72, "R");  // 0x2A0
  const std::string_view s = reader.bytes(72, "S");  // 0x2E8
  report.signature_r.assign(r.rbegin(), r.rend());
  report.signature_s.assign(s.rbegin(), s.rend());
  const std::string_view padding = reader.bytes(reader.remaining(), "reserved");  // 0x330
  report.signature_padding_is_zero = is_all_zero(padding);
}

}  // namespace

std::string_view name_of(SigningKey key) { return key == SigningKey::kVcek ? "VCEK" : "VLEK"; }

std::optional<Product> Report::product() const {
  return cpuid ? product_of_cpu(cpuid->family, cpuid->model) : std::nullopt;
}

Report parse_report(std::string_view bytes) {
  if (bytes.size() != kReportSize) {
    throw BadInput(
        "report_size",
        fmt::format("has {} bytes, but a raw SEV-SNP report has {}, and this is no TDX quote",
                    bytes.size(), kReportSize));
  }
  Report report = {};
  report.signed_bytes = bytes.substr(0, kSignedSize);
  ByteReader reader(bytes);
  read_signed_fields(reader.nested(kSignedSize, "the signed fields"), report);
  read_signature(reader.nested(reader.remaining(), "SIGNATURE"), report);
  return report;
}

}  // namespace verbatim::verifier::snp
