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

bool admits(const rego::Policy& policy, std::span<const Request> requests) {
  Agent agent(policy);
  return std::ranges::all_of(requests, [&](const Request& request) {
    return agent.decide(request).result == Decision::Result::kAllowed;
  });
}

SimulatedHost::SimulatedHost(rego::Policy policy, const model::PolicyData& policy_data,
                             const model::Container& container, std::vector<Finding>& findings)
    : policy_(std::move(policy)),
      policy_data_(policy_data),
      container_(container),
      findings_(findings) {
  const std::vector<Value> candidates = honest_requests(policy_data_, container_);
  for (const Value& candidate : candidates) {
    if (!audit::admits(policy_, creating(candidate))) continue;
    create_ = candidate;
    return;
  }
  note(kContainerUnconfirmed, why_denied(policy_, creating(candidates.at(0)).at(0)), {});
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
  Value process = with(create_["OCI"]["Process"], {"Capabilities"}, Value::null());
  process = with(with(process, {"Args"}, list_of(arguments)), {"Env"}, list_of(entries));
  std::vector<Request> example = creating(create_);
  example.push_back({std::string(kExecProcess),
                     Value::object({{Value::string("container_id"), create_["container_id"]},
                                    {Value::string("exec_id"), Value::string("exec")},
                                    {Value::string("string_user"), Value::null()},
                                    {Value::string("process"), process}})});
  return example;
}

bool SimulatedHost::admits(std::span<const Request> example) const {
  return has_request() && audit::admits(policy_, example);
}

bool SimulatedHost::claim(FindingType type, std::string detail, std::vector<Request> example,
                          std::optional<std::string> variable) {
  if (!admits(example)) return false;
  note(type, std::move(detail), std::move(variable));
  findings_.back().example = std::move(example);
  return true;
}

void SimulatedHost::note(FindingType type, std::string detail,
                         std::optional<std::string> variable) {
  findings_.push_back(
      {&finding_kind(type), container_.index, std::move(variable), std::move(detail)});
}

}  // namespace verbatim::policy::audit
