#include "policy/audit/listed_containers.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/parallel.h"
#include "base/utf8.h"
#include "policy/audit/host_checks.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using rego::Value;

// Those of a batch share an agent, and so its compiled patterns.
constexpr size_t kBatchSize = 12;

// Pins are found for one name of one container at a time, which takes these to be distinct.
std::optional<std::string> ambiguity_of(const Container& container, bool has_namesake) {
  std::set<std::string_view> trimmed;
  for (const Variable& variable : container.variables) {
    // The rules fill one in wherever it stands, so the entry may give any other name.
    if (has_placeholder(variable.name))
      return fmt::format("the name {} has a placeholder", quote_start(variable.name));
    if (!trimmed.insert(utf8::trim(variable.name)).second)
      return fmt::format("the stock agent merges {} with another name", quote_start(variable.name));
  }
  if (has_namesake) return "another container has this name, and the host picks either";
  return std::nullopt;
}

class ContainerChecks {
 public:
  ContainerChecks(const rego::Outline& outline, const model::PolicyData& data,
                  const RecognisedRules& rules)
      : policy_(outline.policy()),
        data_(data),
        rules_(rules),
        patterns_(environment_patterns(outline, data)),
        entries_(patterns_.begin(), patterns_.end()) {
    for (const model::Container& container : data.containers) names_.insert(container.name);
    // Where a request fits two containers, only all of them together give the agent's answer.
    const bool are_distinct = std::ranges::adjacent_find(names_) == names_.end();
    if (rules.name && are_distinct) bare_rules_ = without_policy_data(outline);
  }

  // A report on each container by itself. `memory` may be null.
  std::vector<Report> check_batch(size_t batch, const ContainerMemory* memory) const {
    TrialAgent agent = bare_rules_ ? TrialAgent(policy_, *bare_rules_) : TrialAgent(policy_);
    EntriesByName entries(patterns_);
    const size_t end = std::min((batch + 1) * kBatchSize, data_.containers.size());
    std::vector<Report> reports;
    for (size_t i = batch * kBatchSize; i < end; ++i) {
      const model::Container& container = data_.containers[i];
      if (const Report* known = recall(container, memory)) {
        reports.push_back(*known);
        continue;
      }
      Report& report = reports.emplace_back();
      SimulatedHost host(agent, data_, container, report.findings);
      report.containers.push_back(check(host, entries));
    }
    return reports;
  }

  // Undefined where the other containers have a say.
  Value key_of(const model::Container& container) const {
    if (!bare_rules_ || container.has_env_map) return {};
    return Value::array({Value::string(container.name), Value::string(rules_.fingerprint),
                         container.listed, with(data_.listed, {"containers"}, {})});
  }

 private:
  const Report* recall(const model::Container& container, const ContainerMemory* memory) const {
    if (memory == nullptr) return nullptr;
    const auto found = memory->reports.find(key_of(container));
    return found == memory->reports.end() ? nullptr : &found->second;
  }

  Container check(SimulatedHost& host, EntriesByName& entries) const {
    const model::Container& listed = host.container();
    Container container{listed.name, listed.image.name};
    for (const ListedVariable& variable : listed.process.variables) {
      container.variables.push_back(check_variable(host, variable, entries, rules_));
    }
    if (const auto ambiguity = ambiguity_of(container, names_.count(listed.name) > 1)) {
      host.note(FindingType::kPolicyUndecided, *ambiguity);
      for (Variable& variable : container.variables) variable.pin = Pin::kUnknown;
    }
    if (!host.has_request()) return container;
    container.addable = check_environment(host, entries_);
    check_creation(host);
    check_exec(host);
    return container;
  }

  const rego::Policy& policy_;
  const model::PolicyData& data_;
  const RecognisedRules& rules_;
  std::vector<Pattern> patterns_;
  std::vector<PatternEntries> entries_;
  std::multiset<std::string_view> names_;
  std::optional<rego::Policy> bare_rules_;
};

}  // namespace

void check_listed_containers(const rego::Outline& outline, const model::PolicyData& data,
                             ContainerMemory* memory, Report& report) {
  const ContainerChecks checks(outline, data, *report.rules);
  std::vector<Report> reports;
  in_parallel(
      (data.containers.size() + kBatchSize - 1) / kBatchSize,
      [&](size_t batch) { return checks.check_batch(batch, memory); },
      [&](std::vector<Report> more) { std::ranges::move(more, std::back_inserter(reports)); });
  for (const model::Container& container : data.containers) {
    Report& own = reports[container.index];
    const Value key = memory != nullptr ? checks.key_of(container) : Value();
    if (key.is_defined()) memory->reports.try_emplace(key, own);
    report.containers.push_back(std::move(own.containers.at(0)));
    for (Finding& finding : own.findings) {
      finding.container = container.index;
      report.findings.push_back(std::move(finding));
    }
  }
}

}  // namespace verbatim::policy::audit
