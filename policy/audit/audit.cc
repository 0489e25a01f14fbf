#include "policy/audit/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/utf8.h"
#include "policy/audit/decoders.h"
#include "policy/audit/guard_checks.h"
#include "policy/audit/host_checks.h"
#include "policy/harden/versions.h"
#include "policy/loopholes.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::Value;

void add(Report& report, FindingType type, std::string detail, std::vector<Request> example = {}) {
  report.findings.push_back({&finding_kind(type), {}, {}, std::move(detail), std::move(example)});
}

void check_loopholes(const std::optional<std::string>& policy, Report& report) {
  for (Loophole& loophole : find_loopholes(policy)) {
    add(report, loophole.type(), std::move(loophole.message), std::move(loophole.example));
  }
}

void check_streams(const rego::Policy& policy, Report& report) {
  const Value body = Value::object({{Value::string("container_id"), Value::string("any")},
                                    {Value::string("exec_id"), Value::string("any")}});
  for (const auto& [kind, type] : {std::pair("ReadStreamRequest", kStreamRead),
                                   std::pair("WriteStreamRequest", kStreamWrite)}) {
    const std::vector<Request> example = {{kind, body}};
    if (admits(policy, example)) add(report, type, std::string(kind) + " is allowed", example);
  }
}

// Pins are found for one name of one container at a time, which takes these to be distinct.
std::optional<std::string> ambiguity_of(const SimulatedHost& host, const Container& container) {
  std::set<std::string_view> trimmed;
  for (const Variable& variable : container.variables) {
    // The rules fill one in wherever it stands, so the entry may give any other name.
    if (has_placeholder(variable.name))
      return fmt::format("the name {} has a placeholder", quote_start(variable.name));
    if (!trimmed.insert(utf8::trim(variable.name)).second)
      return fmt::format("the stock agent merges {} with another name", quote_start(variable.name));
  }
  if (std::ranges::count(host.policy_data().containers, container.name, &model::Container::name) >
      1) {
    return "another container has this name, and the host picks either";
  }
  return std::nullopt;
}

Container check_container(SimulatedHost& host, std::span<const Pattern> patterns,
                          const RecognisedRules& rules) {
  const model::Container& listed = host.container();
  Container container{listed.name, listed.image.name};

  for (const ListedVariable& variable : listed.process.variables) {
    container.variables.push_back(check_variable(host, variable, patterns, rules));
  }
  if (const std::optional<std::string> ambiguity = ambiguity_of(host, container)) {
    host.note(kPolicyUndecided, *ambiguity, {});
    for (Variable& variable : container.variables) variable.pin = Pin::kUnknown;
  }
  if (!host.has_request()) return container;
  container.addable = check_environment(host, patterns);
  check_creation(host);
  check_exec(host);
  return container;
}

void check_policy(const std::string& text, Report& report) {
  const rego::Outline outline{rego::Policy(text)};
  const Recognition recognition = recognise_with_version(outline);
  const RecognisedRules& rules = report.rules.emplace(recognition.rules);
  if (!rules.are_understood())
    add(report, kRulesUnknown, "their fingerprint is " + rules.fingerprint);
  for (std::string& detail : decoder_differences(outline)) {
    add(report, kDecoderDifference, std::move(detail));
  }
  const model::PolicyData data(outline.policy());
  if (recognition.guard) return check_guard(data, *recognition.guard, report);
  check_streams(outline.policy(), report);
  if (!data.has_container_list) {
    if (rules.name) add(report, kPolicyUndecided, "policy_data has no list of containers");
    return;
  }
  const std::vector<Pattern> patterns = environment_patterns(outline, data);
  for (const model::Container& container : data.containers) {
    SimulatedHost host(outline.policy(), data, container, report.findings);
    report.containers.push_back(check_container(host, patterns, rules));
  }
}

}  // namespace

Report audit(const std::optional<std::string>& policy, std::span<const std::string> disagreements) {
  Report report;
  if (policy) check_policy(*policy, report);
  check_loopholes(policy, report);
  for (const std::string& detail : disagreements) add(report, kDecoderDifference, detail);
  std::ranges::stable_sort(report.findings, {}, &Finding::kind);
  return report;
}

}  // namespace verbatim::policy::audit
