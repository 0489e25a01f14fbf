#include "compat/model.h"
#include "policy/audit/checks.h"
#include "policy/audit/honest_request.h"
#include "policy/audit/host_checks.h"
#include "policy/audit/made_up_request.h"

namespace verbatim::policy::audit {

using rego::Value;

struct Trial::State {
  State(const rego::Policy& policy, Value policy_data, size_t index, std::vector<Finding>& findings)
      : data(std::move(policy_data)),
        agent(policy),
        host(agent, data, data.containers.at(index), findings) {}

  model::PolicyData data;
  TrialAgent agent;
  SimulatedHost host;
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is released.
Trial::Trial(rego::Policy policy, Value policy_data, size_t index, std::vector<Finding>& findings)
    : state_(std::make_shared<State>(policy, std::move(policy_data), index, findings)) {}

SimulatedHost& Trial::host() const { return state_->host; }
const Value& Trial::policy_data() const { return state_->data.listed; }
const Value& Trial::container() const { return host().container().listed; }
const Value& Trial::create() const { return host().create(); }
std::vector<std::string> Trial::environment() const { return host().environment(); }
std::vector<Request> Trial::creating(const Value& body) const { return host().creating(body); }
bool Trial::admits(std::span<const Request> example) const { return host().admits(example); }

Value Trial::in_pod_with(std::string_view annotation, std::string_view value) const {
  return host().in_pod_with(annotation, value);
}

std::vector<Request> Trial::with_environment(std::span<const std::string> entries) const {
  return host().with_environment(entries);
}

std::vector<Request> Trial::with_entry(const std::string& entry, const Value& body) const {
  return host().with_entry(entry, body);
}

std::vector<Request> Trial::executing(std::span<const std::string> arguments,
                                      const std::string& extra) const {
  return host().executing(arguments, extra);
}

bool Trial::claim(std::string_view id, std::string detail, std::vector<Request> example,
                  std::optional<std::string> variable) {
  if (!admits(example)) return false;
  return host().claim(finding_type_with_id(id), std::move(detail), std::move(example),
                      {std::move(variable)});
}

void Trial::note(std::string_view id, std::string detail, std::optional<std::string> variable) {
  host().note(finding_type_with_id(id), std::move(detail), {std::move(variable)});
}

Variable check_variable(Trial& trial, const ListedVariable& listed,
                        std::span<const Pattern> patterns, const RecognisedRules& rules) {
  EntriesByName entries(patterns);
  return check_variable(trial.host(), listed, entries, rules);
}

std::vector<Addable> check_environment(Trial& trial, std::span<const Pattern> patterns) {
  const std::vector<PatternEntries> entries(patterns.begin(), patterns.end());
  return check_environment(trial.host(), entries);
}

void check_creation(Trial& trial) { check_creation(trial.host()); }
void check_exec(Trial& trial) { check_exec(trial.host()); }

std::vector<Pattern> environment_patterns(const rego::Outline& outline, const Value& policy_data) {
  return environment_patterns(outline, model::PolicyData(policy_data));
}

bool has_layers(const Value& container) {
  return compat::with_only(container).containers[0].image.has_layers;
}

std::vector<Value> made_up_requests(const Value& policy_data, const Value& container) {
  const model::PolicyData data = compat::with_only(container, policy_data);
  return honest_requests(data, data.containers[0]);
}

Value with_honest_environment(const Value& create, const Value& policy_data,
                              const Value& container) {
  const model::PolicyData data = compat::with_only(container, policy_data);
  return with_honest_environment(create, data, data.containers[0]);
}

}  // namespace verbatim::policy::audit
