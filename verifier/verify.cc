#include "verifier/verify.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "verifier/snp/verify.h"
#include "verifier/tdx/verify.h"

namespace verbatim::verifier {
namespace {

std::string_view report_data_of(const Evidence& evidence) {
  if (const auto* quote = std::get_if<tdx::Quote>(&evidence.hardware)) {
    return quote->body.report_data;
  }
  return std::get<snp::Report>(evidence.hardware).report_data;
}

}  // namespace

void Context::trust_insecurely(std::string_view file) {
  Collateral root;
  root.add(file);
  if (root.certificates().size() != 1) {
    throw BadInput("usage", "an insecure trust root needs a file with exactly one certificate");
  }
  roots = TrustRoots::insecurely_only(root.certificates().front());
  collateral.add(root);
}

bool Verification::lacks_collateral() const {
  constexpr std::array<std::string_view, 6> kReasons = {
      "leaf_missing",     "issuer_missing",      "crl_missing",
      "tcb_info_missing", "qe_identity_missing", "tcb_signer_missing"};
  return std::any_of(kAllChecks.begin(), kAllChecks.end(), [&](Check check) {
    return std::find(kReasons.begin(), kReasons.end(), checks[check].reason) != kReasons.end();
  });
}

Basis basis_for(const Evidence& evidence, const Context& context) {
  const auto* report = std::get_if<snp::Report>(&evidence.hardware);
  const auto narrow = [&](const Collateral& collateral) {
    if (report == nullptr) return collateral.for_chip("");
    return report->chip_id_is_masked() && report->signing_key == snp::SigningKey::kVcek
               ? collateral
               : collateral.for_chip(report->chip_id);
  };
  Basis basis = {context.roots, context.time, narrow(context.collateral), narrow(context.cache)};
  basis.offered.add(evidence.attached);
  basis.all.add(basis.offered);
  return basis;
}

Verification verify(const Evidence& evidence, const Context& context) {
  const Basis basis = basis_for(evidence, context);
  Verification verification = std::visit(
      [&](const auto& hardware) { return run_checks(hardware, basis, context.expected); },
      evidence.hardware);
  std::vector<Warning>& warnings = verification.warnings;
  appraise_vtpm(evidence.vtpm, report_data_of(evidence), context.expected, verification.checks,
                warnings);
  warnings.insert(warnings.begin(), context.policy_warnings.begin(), context.policy_warnings.end());
  verification.checks.conclude(context.skips);
  if (!verification.checks.is_authentic()) verification.grade.reset();
  verification.time = context.time;
  verification.insecure_trust_root = context.roots.is_insecure();
  return verification;
}

}  // namespace verbatim::verifier
