#include "policy/audit/simulated_host.h"

#include <algorithm>

#include "policy/agent.h"
#include "policy/audit/honest_request.h"
#include "policy/explain/explainer.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::Value;

std::string why_denied(const rego::Policy& policy, const Request& request) {
  Agent agent(policy);
  const Decision decision = agent.decide(request);
  const Explanation explanation = AgentExplainer().explain(agent, request, decision);
  if (explanation.causes.empty()) return "the rules deny what policy_data describes";
  const Cause& cause = explanation.causes[0];
  return "the rules deny what policy_data describes: " + cause.field +
         (cause.field.empty() ? "" : ": ") + cause.problem;
}

}  // namespace

SimulatedHost::SimulatedHost(TrialAgent& agent, const model::PolicyData& policy_data,
                             const model::Container& container, std::vector<Finding>& findings,
                             Value create)
    : agent_(agent),
      policy_data_(policy_data),
      container_(container),
      create_(std::move(create)),
      findings_(findings) {
  std::vector<const model::Container*> meant = {&container};
  // Microsoft's rules match the arguments and the rest against policy_data separately.
  if (container.has_env_map && other_container() != nullptr) meant.push_back(other_container());
  agent_.focus(policy_data, meant);
  if (has_request()) return;
  const std::vector<Value> candidates = honest_requests(policy_data_, container_);
  for (const Value& candidate : candidates) {
    if (!agent_.admits(creating(candidate))) continue;
    create_ = candidate;
    return;
  }
  note(kContainerUnconfirmed, why_denied(agent_.policy(), creating(candidates.at(0)).at(0)));
}

const model::Container* SimulatedHost::other_container() const {
  const model::Container* first = nullptr;
  for (const model::Container& other : policy_data_.containers) {
    if (other.is_pause || (first != nullptr && first->name <= other.name)) continue;
    if (other.process.listed_arguments != container_.process.listed_arguments) first = &other;
  }
  return first;
}

std::vector<std::string> SimulatedHost::environment() const {
  return texts_of(create_["OCI"]["Process"]["Env"]);
}

Value SimulatedHost::in_pod_with(std::string_view annotation, std::string_view value) const {
  const Value body = with(create_, {"OCI", "Annotations", annotation}, Value::string(value));
  return with_honest_environment(body, policy_data_, container_);
}

std::vector<Request> SimulatedHost::creating(const Value& body) const {
  if (!container_.has_env_map) return {{std::string(kCreateContainer), body}};
  // The agent of Microsoft's fork adds the environment once more, as a map.
  std::vector<Value::Member> variables;
  for (const std::string& entry : texts_of(body["OCI"]["Process"]["Env"])) {
    if (entry.find('=') == entry.npos) continue;
    variables.emplace_back(Value::string(variable_name(entry)),
                           Value::string(variable_value(entry)));
  }
  const Value wrapped = with(with({}, {"base"}, body), {"env_map"}, Value::object(variables));
  return {{std::string(kCreateContainer), wrapped}};
}

std::vector<Request> SimulatedHost::with_environment(std::span<const std::string> entries) const {
  return creating(with(create_, {"OCI", "Process", "Env"}, list_of(entries)));
}

std::vector<Request> SimulatedHost::with_entry(const std::string& entry, const Value& body) const {
  std::vector<std::string> entries = texts_of(body["OCI"]["Process"]["Env"]);
  std::erase_if(entries, [&](const std::string& other) {
    return variable_name(other) == variable_name(entry);
  });
  entries.push_back(entry);
  return creating(with(body, {"OCI", "Process", "Env"}, list_of(entries)));
}

std::vector<Request> SimulatedHost::executing(std::span<const std::string> arguments,
                                              const std::string& extra) const {
  std::vector<std::string> entries = environment();
  if (!extra.empty()) entries.push_back(extra);
  std::vector<Request> example = creating(create_);
  example.push_back(
      exec_request(with(create_, {"OCI", "Process", "Env"}, list_of(entries)), arguments));
  return example;
}

bool SimulatedHost::admits(std::span<const Request> example) const {
  return has_request() && agent_.admits(example);
}

bool SimulatedHost::claim(FindingType type, std::string detail, std::vector<Request> example,
                          About about) {
  if (!admits(example)) return false;
  note(type, std::move(detail), std::move(about));
  findings_.back().example = std::move(example);
  return true;
}

bool SimulatedHost::claim_change(FindingType type, std::string detail,
                                 std::initializer_list<std::string_view> path, const Value& value,
                                 About about) {
  return claim(type, std::move(detail), creating(with(create_, path, value)), std::move(about));
}

void SimulatedHost::note(FindingType type, std::string detail, About about) {
  findings_.push_back({&finding_kind(type),
                       container_.index,
                       std::move(about.variable),
                       std::move(detail),
                       {},
                       std::move(about.subject)});
}

}  // namespace verbatim::policy::audit
