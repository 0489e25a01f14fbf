#include "verifier/tdx/verify.h"

#include <fmt/core.h>

#include "base/byte_reader.h"
#include "base/escape.h"
#include "base/hex.h"
#include "verifier/appraise.h"
#include "verifier/tdx/authenticate.h"

namespace verbatim::verifier::tdx {
namespace {

// Bits of TDATTRIBUTES.
constexpr unsigned kDebug = 0;
constexpr unsigned kSeptVeDisable = 28;
constexpr unsigned kMigratable = 29;

std::string describe(const Grade& grade) {
  std::string text =
      fmt::format("{} (platform {}{}, QE {}) in Intel's evaluation {}", name_of(grade.status),
                  name_of(grade.platform),
                  grade.module ? fmt::format(", module {}", name_of(*grade.module)) : "",
                  name_of(grade.quoting_enclave), grade.evaluation_data_number);
  for (const std::string& advisory : grade.advisories) {
    text += (advisory == *grade.advisories.begin() ? "; see " : ", ") + printable(advisory);
  }
  return text;
}

Finding check_grade(const Grade& grade, const Expectations& expected) {
  if (grade.status == Status::kNoMatch) {
    return fail("tcb_no_level", "no level that Intel lists fits: " + grade.shortfall);
  }
  if (grade.status == Status::kRevoked) return fail("tcb_revoked", describe(grade));
  if (!expected.accepted_tcb_statuses.value_or(std::set{Status::kUpToDate})
           .contains(grade.status)) {
    return fail("tcb_status", describe(grade));
  }
  if (grade.evaluation_data_number < expected.minimum_tcb_evaluation_data_number) {
    return fail(
        "tcb_evaluation_too_old",
        fmt::format("the collateral is of Intel's evaluation {}, below the minimum of {}",
                    grade.evaluation_data_number, expected.minimum_tcb_evaluation_data_number));
  }
  if (expected.has_snp_floor() && !expected.has_tdx_floor()) {
    return undecided("tcb_component_absent",
                     "minimum_tcb is for SEV-SNP; to take TDX too, give accepted_tcb_statuses");
  }
  return pass(describe(grade));
}

// Sets `graded` if the collateral gives a status.
Finding check_tcb(const Quote& quote, const TrustMaterial& material, const Expectations& expected,
                  std::optional<Grade>& graded) {
  if (expected.product) {
    return fail("product_unexpected",
                fmt::format("the processor is Intel's, not {}", name_of(*expected.product)));
  }
  const auto info = find_tcb_info(quote, material);
  const auto identity = find_qe_identity(quote, material);
  if (!identity.document && (info.document || identity.refusal.result > info.refusal.result)) {
    return identity.refusal;
  }
  if (!info.document) return info.refusal;
  if (auto mismatch = identity_mismatch(quote, *info.document, *identity.document)) {
    return *mismatch;
  }
  graded = grade(quote, *info.document, *identity.document);
  return check_grade(*graded, expected);
}

Finding check_debug(const Body& body, const Expectations& expected) {
  if (body.attribute(kDebug)) {
    return fail("debug_allowed", "the TD's attributes let the host read and write its memory");
  }
  // Intel keeps the whole first byte for attributes that make a TD untrusted.
  if (body.td_attributes.front() != 0) {
    return fail("debug_allowed", "the TD's attributes put it under debug or profiling: " +
                                     to_hex(body.td_attributes));
  }
  if (!body.attribute(kMigratable)) return pass("no debugging and no migration");
  if (expected.allow_migration_agent) return pass("no debugging; migration is allowed");
  return fail("migration_agent_allowed",
              "the TD is migratable, so a migration TD can export its memory");
}

std::vector<Warning> warnings_for(const Quote& quote, const Expectations& expected) {
  std::vector<Warning> warnings;
  if (expected.measurement && !expected.azure_vtpm && !(expected.rtmrs[1] && expected.rtmrs[2])) {
    warnings.push_back({"rtmrs_not_pinned",
                        "MRTD covers only the firmware; expect rtmr1 and rtmr2 to pin the kernel, "
                        "its command line and the image"});
  }
  if (!quote.body.attribute(kSeptVeDisable)) {
    warnings.push_back(
        {"sept_ve_enabled",
         "SEPT_VE_DISABLE is clear, so the host can cause #VE exceptions on private memory"});
  }
  if (!is_all_zero(quote.body.mr_servicetd)) {
    warnings.push_back({"service_td", "a service TD is bound to this guest, and is not appraised"});
  }
  if (!quote.trailing_is_zero) {
    warnings.push_back(
        {"trailing_bytes",
         fmt::format("{} unsigned bytes follow the quote, and were ignored", quote.trailing_size)});
  }
  return warnings;
}

}  // namespace

Verification run_checks(const Quote& quote, const TrustMaterial& material,
                        const Expectations& expected) {
  Verification verification = {
      .tee = "tdx", .warnings = warnings_for(quote, expected), .fields = fields_of(quote)};
  Checklist& checks = verification.checks;
  checks[Check::kSignature] = check_signature(quote);
  checks[Check::kChain] = check_chain(quote, material);
  if (checks.is_authentic()) {
    checks[Check::kRevocation] = check_revocation(quote.chain, material);
    checks[Check::kTcb] = check_tcb(quote, material, expected, verification.grade);
  } else {
    checks[Check::kRevocation] = checks[Check::kTcb] = not_authenticated();
  }
  checks[Check::kDebug] = check_debug(quote.body, expected);
  checks[Check::kVmpl] = {.result = Result::kAbsent};
  checks[Check::kMeasurement] = check_registers({quote.body.mr_td, quote.body.rtmrs}, expected);
  checks[Check::kNonce] = check_nonce("REPORTDATA", quote.body.report_data, expected);
  checks[Check::kInitdata] = check_initdata("MRCONFIGID", quote.body.mr_config_id, expected);
  return verification;
}

}  // namespace verbatim::verifier::tdx
