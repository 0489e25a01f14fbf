#include "verifier/verify.h"

#include "base/byte_reader.h"
#include "base/error.h"
#include "verifier/snp/verify.h"

namespace verbatim::verifier {
namespace {

// An SNP report cannot look like this: its version has 32 bits, so its "key type" is zero.
bool is_tdx_quote(std::string_view evidence) {
  constexpr uint32_t kTeeTypeTdx = 0x81;
  if (evidence.size() < 8) return false;
  ByteReader header(evidence);
  const auto version = header.little_endian<uint16_t>("version");
  const auto key_type = header.little_endian<uint16_t>("attestation key type");
  const auto tee_type = header.little_endian<uint32_t>("TEE type");
  return version >= 4 && key_type != 0 && tee_type == kTeeTypeTdx;
}

}  // namespace

Evidence parse_evidence(std::string_view bytes) {
  if (is_tdx_quote(bytes)) {
    throw CannotDecide("tdx_unsupported",
                       "this is an Intel TDX quote, and only AMD SEV-SNP reports are supported; "
                       "use a TDX verifier");
  }
  return snp::parse_report(bytes);
}

Verification verify(const Evidence& evidence, const Context& context) {
  Verification verification =
      std::visit([&](const auto& parsed) { return run_checks(parsed, context); }, evidence);
  verification.checks.conclude(context.skips);
  verification.time = context.time;
  verification.insecure_trust_root = context.roots.is_insecure();
  return verification;
}

}  // namespace verbatim::verifier
