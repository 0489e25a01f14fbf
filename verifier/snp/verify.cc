#include "verifier/snp/verify.h"

#include "verifier/appraise.h"
#include "verifier/snp/appraise.h"
#include "verifier/snp/authenticate.h"
#include "verifier/snp/fields.h"

namespace verbatim::verifier::snp {

Verification run_checks(const Report& report, const TrustMaterial& material,
                        const Expectations& expected) {
  const Authentication authentication = authenticate(report, material);
  const std::optional<Leaf>& leaf = authentication.leaf;
  // Version 2 has no CPUID. Where there is one, `chain` requires the leaf to agree with it.
  const auto product = !report.cpuid && leaf ? leaf->product() : report.product();

  Verification verification = {.tee = "snp", .fields = fields_of(report, product, leaf)};
  Checklist& checks = verification.checks;
  checks[Check::kSignature] = authentication.signature;
  checks[Check::kChain] = authentication.endorsement.chain;
  checks[Check::kRevocation] = authentication.endorsement.revocation;
  checks[Check::kTcb] = check_tcb(report, product, expected);
  checks[Check::kDebug] = check_debug(report, expected);
  checks[Check::kVmpl] = check_vmpl(report, expected);
  checks[Check::kMeasurement] = check_launch(report, expected);
  checks[Check::kNonce] = check_nonce("REPORT_DATA", report.report_data, expected);
  checks[Check::kInitdata] = check_initdata("HOST_DATA", report.host_data, expected);
  return verification;
}

}  // namespace verbatim::verifier::snp
