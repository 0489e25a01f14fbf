#include "verifier/render.h"

#include <fmt/core.h>

#include "base/escape.h"

namespace verbatim::verifier {
namespace {

// "; failed: tcb, nonce", or nothing if no check has that result.
std::string list_checks(const Checklist& checks, Result result, std::string_view heading) {
  std::string names;
  for (const Check check : kAllChecks) {
    if (checks[check].result != result) continue;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name_of(check));
  }
  return names.empty() ? "" : fmt::format("; {}: {}", heading, names);
}

std::string line_for(Check check, const Verification& verification) {
  const Finding& finding = verification.checks[check];
  return fmt::format("{:<9}  {:<11}  {}",
                     finding.result == Result::kFail ? "FAIL" : name_of(finding.result),
                     name_of(check), finding.message);
}

std::string verdict_line(const Verification& verification) {
  const Checklist& checks = verification.checks;
  std::string text =
      fmt::format("{} at {}{}{}", name_of(checks.verdict()), format_time(verification.time),
                  list_checks(checks, Result::kFail, "failed"),
                  list_checks(checks, Result::kSkipped, "not checked"));
  for (const Warning& warning : verification.warnings) {
    text += (&warning == verification.warnings.data() ? "; WARNING: " : ", ") + warning.id;
  }
  if (verification.insecure_trust_root) {
    text += "; INSECURE: under --insecure-trust-root this proves nothing about real hardware";
  }
  return text;
}

Json details_of(const tdx::Grade& grade) {
  return Json::Object{
      {"platform_status", name_of(grade.platform)},
      {"module_status", grade.module ? name_of(*grade.module) : "n/a"},
      {"qe_status", name_of(grade.quoting_enclave)},
      {"advisory_ids", Json::Array(grade.advisories.begin(), grade.advisories.end())},
      {"tcb_evaluation_data_number", grade.evaluation_data_number}};
}

}  // namespace

Json::Object to_json(const Verification& verification) {
  Json::Array checks;
  for (const Check check : kAllChecks) {
    const Finding& finding = verification.checks[check];
    if (finding.result == Result::kAbsent) continue;
    Json::Object entry = {{"id", name_of(check)},
                          {"result", name_of(finding.result)},
                          {"reason", finding.reason},
                          {"message", finding.message}};
    if (!finding.cause.empty()) entry.emplace_back("cause", finding.cause);
    checks.emplace_back(std::move(entry));
  }
  Json::Array warnings;
  for (const Warning& warning : verification.warnings) {
    warnings.emplace_back(Json::Object{{"id", warning.id}, {"message", warning.message}});
  }
  const std::optional<tdx::Grade>& grade = verification.grade;
  return {{"verdict", name_of(verification.checks.verdict())},
          {"insecure_trust_root", verification.insecure_trust_root},
          {"tee", verification.tee},
          {"at", format_time(verification.time)},
          {"checks", std::move(checks)},
          {"warnings", std::move(warnings)},
          {"fields", verification.fields},
          {"tcb_status", grade ? Json(name_of(grade->status)) : Json()},
          {"tcb", grade ? details_of(*grade) : Json()}};
}

Json::Object to_json(const Error& error) {
  return {{"verdict", name_of(Verdict::kUndecided)},
          {"tee", Json()},
          {"checks", Json::Array()},
          {"warnings", Json::Array()},
          {"fields", Json::Object()},
          {"tcb_status", Json()},
          {"error", Json::Object{{"reason", error.reason()}, {"message", error.what()}}}};
}

std::string to_text(const Verification& verification) {
  std::string text;
  for (const Check check : kAllChecks) {
    if (verification.checks[check].result != Result::kAbsent) {
      text += line_for(check, verification) + '\n';
    }
  }
  for (const Warning& warning : verification.warnings) {
    text += fmt::format("{:<22}  {}\n", "WARNING", warning.message);
  }
  return text + verdict_line(verification);
}

std::string to_summary(const Verification& verification, std::string_view name) {
  std::string text = printable(name) + ": " + verdict_line(verification);
  for (const Check check : kAllChecks) {
    const Finding& finding = verification.checks[check];
    if (finding.result < Result::kUndecided || finding.reason == not_authenticated().reason) {
      continue;
    }
    text += "\n  " + line_for(check, verification);
  }
  return text;
}

}  // namespace verbatim::verifier
