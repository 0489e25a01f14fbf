#include "verifier/render.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"

namespace verbatim::verifier {
namespace {

// "; failed: tcb, nonce", or nothing if no check has that result.
std::string list_checks(const Checklist& checks, Result result, std::string_view heading) {
  std::string names;
  for (const auto& [id, finding] : checks.all()) {
    if (finding->result == result) names += fmt::format("{}{}", names.empty() ? "" : ", ", id);
  }
  return names.empty() ? "" : fmt::format("; {}: {}", heading, names);
}

std::string line_for(std::string_view id, const Finding& finding) {
  return fmt::format("{:<9}  {:<11}  {}",
                     finding.result == Result::kFail ? "FAIL" : name_of(finding.result), id,
                     finding.message);
}

std::string line_for(const Obstacle& obstacle) {
  const auto& [finding, waiver] = obstacle;
  return fmt::format("{:<9}  {:<11}  {}: {}{}", "", waiver ? "waived" : "stands", finding.id,
                     finding.message, waiver ? " (" + printable(*waiver) + ")" : "");
}

Json obstacles_json(const Verification& verification) {
  Json::Array obstacles;
  for (const auto& [finding, waiver] : verification.obstacles) {
    obstacles.emplace_back(Json::Object{{"id", finding.id},
                                        {"subject", finding.subject},
                                        {"message", finding.message},
                                        {"waived", waiver ? Json(*waiver) : Json()}});
  }
  return obstacles;
}

std::string verdict_line(const Verification& verification) {
  const Checklist& checks = verification.checks;
  std::string text =
      fmt::format("{} at {}{}{}", name_of(checks.verdict()), format_time(verification.time),
                  list_checks(checks, Result::kFail, "failed"),
                  list_checks(checks, Result::kSkipped, "not checked"));
  std::set<std::string_view> named;
  for (const Warning& warning : verification.warnings) {
    if (named.insert(warning.id).second)
      text += (named.size() == 1 ? "; WARNING: " : ", ") + warning.id;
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
  for (const auto& [id, each] : verification.checks.all()) {
    const Finding& finding = *each;
    Json::Object entry = {{"id", id},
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
  const Verdict verdict = verification.checks.verdict();
  Json::Object json = {{"verdict", name_of(verdict)},
                       {"insecure_trust_root", verification.insecure_trust_root},
                       {"tee", verification.tee},
                       {"at", format_time(verification.time)},
                       {"checks", std::move(checks)},
                       {"warnings", std::move(warnings)},
                       {"fields", verification.fields},
                       {"tcb_status", grade ? Json(name_of(grade->status)) : Json()},
                       {"tcb", grade ? details_of(*grade) : Json()}};
  if (!verification.obstacles.empty()) json.emplace_back("obstacles", obstacles_json(verification));
  // So that no program encrypts a secret to a key that it has not checked.
  if (verdict == Verdict::kAccepted && !verification.public_key.is_null()) {
    json.emplace_back("public_key", verification.public_key);
  }
  return json;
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
  for (const auto& [id, finding] : verification.checks.all()) text += line_for(id, *finding) + '\n';
  for (const Obstacle& obstacle : verification.obstacles) text += line_for(obstacle) + '\n';
  for (const Warning& warning : verification.warnings) {
    const auto is_the_same = [&](const Obstacle& obstacle) {
      return obstacle.finding.id == warning.id;
    };
    if (std::ranges::any_of(verification.obstacles, is_the_same)) continue;
    text += fmt::format("{:<22}  {}\n", "WARNING", warning.message);
  }
  return text + verdict_line(verification);
}

std::string to_summary(const Verification& verification, std::string_view name) {
  std::string text = printable(name) + ": " + verdict_line(verification);
  for (const auto& [id, finding] : verification.checks.all()) {
    if (finding->result >= Result::kUndecided && finding->reason != not_authenticated().reason) {
      text += "\n  " + line_for(id, *finding);
    }
  }
  return text;
}

}  // namespace verbatim::verifier
