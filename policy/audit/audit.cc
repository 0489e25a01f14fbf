#include "policy/audit/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/utf8.h"
#include "policy/audit/checks.h"
#include "policy/audit/decoders.h"
#include "policy/loopholes.h"
#include "policy/policy_data.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using rego::Value;

void add(Report& report, std::string_view id, std::string detail,
         std::vector<Request> example = {}) {
  report.findings.push_back({&finding_kind(id), {}, {}, std::move(detail), std::move(example)});
}

void check_loopholes(const std::optional<std::string>& policy, Report& report) {
  for (Loophole& loophole : find_loopholes(policy)) {
    add(report, loophole.id, std::move(loophole.message), std::move(loophole.example));
  }
}

void check_streams(const rego::Policy& policy, Report& report) {
  const Value body = Value::object({{Value::string("container_id"), Value::string("any")},
                                    {Value::string("exec_id"), Value::string("any")}});
  for (const auto& [kind, id] : {std::pair("ReadStreamRequest", "stream_read"),
                                 std::pair("WriteStreamRequest", "stream_write")}) {
    const std::vector<Request> example = {{kind, body}};
    if (admits(policy, example)) add(report, id, std::string(kind) + " is allowed", example);
  }
}

// Pins are found for one name of one container at a time, which takes these to be distinct.
std::optional<std::string> ambiguity_of(const Trial& trial, const Container& container) {
  std::set<std::string_view> trimmed;
  for (const Variable& variable : container.variables) {
    // The rules fill one in wherever it stands, so the entry may give any other name.
    if (has_placeholder(variable.name))
      return fmt::format("the name {} has a placeholder", quote_start(variable.name));
    if (!trimmed.insert(utf8::trim(variable.name)).second)
      return fmt::format("the stock agent merges {} with another name", quote_start(variable.name));
  }
  if (std::ranges::count(trial.policy_data()["containers"].values(), container.name,
                         container_name) > 1) {
    return "another container has this name, and the host picks either";
  }
  return std::nullopt;
}

Container check_container(Trial& trial, std::span<const Pattern> patterns,
                          const RecognisedRules& rules) {
  const Value& listed = trial.container();
  Container container{container_name(listed),
                      std::string(text_of(listed["OCI"]["Annotations"][kImageName]))};

  for (const ListedVariable& variable : listed_variables(listed)) {
    container.variables.push_back(check_variable(trial, variable, patterns, rules));
  }
  if (const std::optional<std::string> ambiguity = ambiguity_of(trial, container)) {
    trial.note("policy_undecided", *ambiguity, {});
    for (Variable& variable : container.variables) variable.pin = Pin::kUnknown;
  }
  if (!trial.has_request()) return container;
  container.addable = check_environment(trial, patterns);
  check_creation(trial);
  check_exec(trial);
  return container;
}

void check_policy(const std::string& text, Report& report) {
  const rego::Outline outline{rego::Policy(text)};
  const RecognisedRules& rules = report.rules.emplace(recognise(outline));
  if (!rules.name) add(report, "rules_unknown", "their fingerprint is " + rules.fingerprint);
  for (std::string& detail : decoder_differences(outline)) {
    add(report, "decoder_difference", std::move(detail));
  }
  check_streams(outline.policy(), report);
  const Value data = policy_data_of(outline.policy());
  if (!data["containers"].is(Value::Type::kArray)) {
    if (rules.name) add(report, "policy_undecided", "policy_data has no list of containers");
    return;
  }
  const std::vector<Pattern> patterns = environment_patterns(outline, data);
  for (size_t index = 0; index < data["containers"].values().size(); ++index) {
    Trial trial(outline.policy(), data, index, report.findings);
    report.containers.push_back(check_container(trial, patterns, rules));
  }
}

}  // namespace

Report audit(const std::optional<std::string>& policy, std::span<const std::string> disagreements) {
  Report report;
  if (policy) check_policy(*policy, report);
  check_loopholes(policy, report);
  for (const std::string& detail : disagreements) add(report, "decoder_difference", detail);
  std::ranges::stable_sort(report.findings, {}, &Finding::kind);
  return report;
}

}  // namespace verbatim::policy::audit
