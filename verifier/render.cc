#include "verifier/render.h"

#include <fmt/core.h>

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

}  // namespace

Json to_json(const Verification& verification) {
  Json::Array checks;
  for (const Check check : kAllChecks) {
    const Finding& finding = verification.checks[check];
    checks.emplace_back(Json::Object{{"id", name_of(check)},
                                     {"result", name_of(finding.result)},
                                     {"reason", finding.reason},
                                     {"message", finding.message}});
  }
  return Json::Object{{"verdict", name_of(verification.checks.verdict())},
                      {"insecure_trust_root", verification.insecure_trust_root},
                      {"tee", verification.tee},
                      {"at", format_time(verification.time)},
                      {"checks", std::move(checks)},
                      {"fields", verification.fields},
                      {"tcb_status", Json()}};  // AMD publishes no signed status.
}

std::string to_text(const Verification& verification) {
  const Checklist& checks = verification.checks;
  std::string text;
  for (const Check check : kAllChecks) {
    const Finding& finding = checks[check];
    text += fmt::format("{:<9}  {:<11}  {}\n",
                        finding.result == Result::kFail ? "FAIL" : name_of(finding.result),
                        name_of(check), finding.message);
  }
  text += fmt::format("{} at {}{}{}", name_of(checks.verdict()), format_time(verification.time),
                      list_checks(checks, Result::kFail, "failed"),
                      list_checks(checks, Result::kSkipped, "not checked"));
  if (verification.insecure_trust_root) {
    text += "; INSECURE: under --insecure-trust-root this proves nothing about real hardware";
  }
  return text;
}

}  // namespace verbatim::verifier
