#include "verifier/verify.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "verifier/boot/appraise.h"
#include "verifier/request_checks.h"
#include "verifier/tee.h"

namespace verbatim::verifier {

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

TrustMaterial trust_material_for(const Evidence& evidence, const Context& context) {
  const std::optional<std::string_view> chip_id = claims_of(evidence).chip_id;
  const auto narrow = [&](const Collateral& collateral) {
    return chip_id ? collateral.for_chip(*chip_id) : collateral;
  };
  TrustMaterial material = {context.roots, context.time, narrow(context.collateral),
                            narrow(context.cache)};
  material.offered.add(evidence.attached);
  material.all.add(material.offered);
  return material;
}

Verification verify(const Evidence& evidence, const Context& context) {
  const TrustMaterial material = trust_material_for(evidence, context);
  const boot::Registers registers = registers_of(evidence);
  Expectations expected = context.expected;
  boot::expect_nearest_guest(registers, expected);
  const auto other_challenge = expect_request(evidence.request, nonce_of(evidence), expected);

  Verification verification = check_hardware(evidence, material, expected);
  std::vector<Warning>& warnings = verification.warnings;
  appraise_vtpm(evidence.vtpm, claims_of(evidence).report_data, expected, verification.checks,
                warnings);
  if (other_challenge) verification.checks[Check::kNonce] = *other_challenge;
  boot::appraise(registers,
                 {evidence.event_log ? &*evidence.event_log : nullptr, evidence.attached_log},
                 expected, verification);
  if (evidence.request) appraise_request(evidence, expected, verification);
  warnings.insert(warnings.begin(), context.policy_warnings.begin(), context.policy_warnings.end());
  verification.checks.conclude(context.skips);
  if (!verification.checks.is_authentic()) verification.grade.reset();
  verification.time = context.time;
  verification.insecure_trust_root = context.roots.is_insecure();
  return verification;
}

}  // namespace verbatim::verifier
