#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "verifier/appraise.h"
#include "verifier/boot/appraise.h"
#include "verifier/certificate_checks.h"
#include "verifier/verify.h"

namespace verbatim::verifier {
namespace {

Finding check_certified(const std::vector<Certificate>& chain, const Certificate& root, Time time) {
  const Certificate& leaf = chain[0];
  const bool is_direct = leaf.is_signed_by(root);
  if (!is_direct && (chain.size() < 2 || leaf.path_error(chain[1], root))) {
    return fail("untrusted_root", "the token's certificates do not lead to " + root.label());
  }
  for (const Certificate& certificate : {leaf, is_direct ? root : chain[1], root}) {
    if (const auto fault = date_fault(certificate, time)) return *fault;
  }
  return pass(root.label() + " has certified the signer");
}

void authenticate(const Token& token, const Context& context, Checklist& checks) {
  if (!context.token_key) {
    checks[Check::kSignature] = checks[Check::kChain] =
        undecided("token_key_missing",
                  "give the --token-key of a Trustee that you trust; a token's own proves nothing");
    return;
  }
  const auto has_signed = [&](const PublicKey& key) {
    return key.verifies_p256_sha256(token.signed_text, token.signature);
  };
  const auto& [key, certificate] = *context.token_key;
  checks[Check::kSignature] =
      pass("Trustee signed this token; the hardware's own signature is not in it");
  if (has_signed(key)) {
    checks[Check::kChain] = pass("the signer is the given key");
  } else if (certificate && !token.chain.empty() && has_signed(token.chain[0].key())) {
    checks[Check::kChain] = check_certified(token.chain, *certificate, context.time);
  } else {
    checks[Check::kSignature] = fail("token_signature", "the given key did not sign the token");
    checks[Check::kChain] = not_authenticated();
  }
}

Finding check_result(const Token& token, Time time) {
  for (const auto& [attester, status] : token.statuses) {
    if (status == "affirming") continue;
    return fail("token_status",
                fmt::format("Trustee finds {} {}", quote_start(attester), quote_start(status)));
  }
  if (token.statuses.empty()) return fail("token_status", "the token appraises nothing");
  if (token.not_before > time)
    return fail("token_not_yet_valid", "it is valid from " + format_time(*token.not_before));
  if (!token.expiry) return fail("token_no_expiry", "it never expires");
  if (*token.expiry <= time)
    return fail("token_expired", "it expired at " + format_time(*token.expiry));
  return pass("Trustee affirms the evidence, until " + format_time(*token.expiry));
}

Finding check_debug(const Token& token, const Expectations& expected) {
  if (token.allows_debug)
    return fail("debug_allowed", "the host can read and write the guest's memory");
  if (token.allows_migration && !expected.allow_migration_agent) {
    return fail("migration_agent_allowed", "the guest can be migrated, which exports its memory");
  }
  return pass("no debugging");
}

void appraise_claims(const Token& token, Expectations expected, Verification& verification) {
  const boot::Registers& registers = *token.registers;
  Checklist& checks = verification.checks;
  boot::expect_nearest_guest(registers, expected);
  const auto other_challenge = expect_request(token.request, token.report_data, expected);
  checks[Check::kDebug] = check_debug(token, expected);
  checks[Check::kMeasurement] = check_registers(registers, expected);
  checks[Check::kNonce] =
      other_challenge.value_or(check_nonce("report_data", token.report_data, expected));
  checks[Check::kInitdata] = check_initdata("init_data", token.initdata, expected);
  if (expected.azure_vtpm || !expected.pcrs.empty()) {
    checks[Check::kMeasurement] = undecided(
        "vtpm_quote_missing", "a vTPM's claims are not read from a token; give the evidence");
  }
  if (token.request && report_data_for(*token.request, token.report_data) == token.report_data) {
    verification.public_key = token.request->public_key;
  }
  boot::appraise(registers, {}, expected, verification);
}

}  // namespace

Verification verify(const Token& token, const Context& context) {
  const Expectations& expected = context.expected;
  Verification verification = {.tee = token.tee,
                               .warnings = context.policy_warnings,
                               .fields = fields_of(token),
                               .time = context.time};
  Checklist& checks = verification.checks;
  authenticate(token, context, checks);
  checks.add("token", check_result(token, context.time));
  // Trustee has judged these, by its own policy.
  checks[Check::kRevocation] = checks[Check::kTcb] =
      checks[Check::kVmpl] = {.result = Result::kAbsent};
  if (expected.product || expected.has_snp_floor() || expected.has_tdx_floor() ||
      expected.vmpl != 0) {
    checks[Check::kTcb] = undecided("tcb_not_in_token",
                                    "a token is not checked against a TCB, product or VMPL; "
                                    "set them in Trustee's policy, or give the evidence");
  }
  if (token.registers) {
    appraise_claims(token, expected, verification);
  } else {
    checks[Check::kDebug] = checks[Check::kMeasurement] = checks[Check::kNonce] =
        checks[Check::kInitdata] = undecided(
            "token_tee_unsupported", "the token has no claims of SEV-SNP or TDX for \"cpu0\"");
  }
  checks.conclude(context.skips);
  return verification;
}

}  // namespace verbatim::verifier
