#include "policy/audit/trial.h"

#include <algorithm>

#include "policy/agent.h"
#include "policy/audit/made_up_request.h"
#include "policy/explain/explainer.h"
#include "policy/policy_data.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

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

Trial::Trial(rego::Policy policy, Value policy_data, size_t index, std::vector<Finding>& findings)
    : policy_(std::move(policy)),
      policy_data_(std::move(policy_data)),
      index_(index),
      container_(policy_data_["containers"].values()[index]),
      findings_(findings) {
  const std::vector<Value> candidates = made_up_requests(policy_data_, container_);
  for (const Value& candidate : candidates) {
    if (!audit::admits(policy_, creating(candidate))) continue;
    create_ = candidate;
    return;
  }
  note("container_unconfirmed", why_denied(policy_, creating(candidates.at(0)).at(0)), {});
}

std::vector<std::string> Trial::environment() const {
  return texts_of(create_["OCI"]["Process"]["Env"]);
}

Value Trial::in_pod_with(std::string_view annotation, std::string_view value) const {
  const Value body = with(create_, {"OCI", "Annotations", annotation}, Value::string(value));
  return with_honest_environment(body, policy_data_, container_);
}

std::vector<Request> Trial::creating(const Value& body) const {
  if (!container_["env_map"].is_defined()) return {{std::string(kCreateContainer), body}};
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

std::vector<Request> Trial::with_environment(std::span<const std::string> entries) const {
  return creating(with(create_, {"OCI", "Process", "Env"}, list_of(entries)));
}

std::vector<Request> Trial::with_entry(const std::string& entry, const Value& body) const {
  std::vector<std::string> entries = texts_of(body["OCI"]["Process"]["Env"]);
  std::erase_if(entries, [&](const std::string& other) {
    return variable_name(other) == variable_name(entry);
  });
  entries.push_back(entry);
  return creating(with(body, {"OCI", "Process", "Env"}, list_of(entries)));
}

std::vector<Request> Trial::executing(std::span<const std::string> arguments,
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

bool Trial::admits(std::span<const Request> example) const {
  return has_request() && audit::admits(policy_, example);
}

bool Trial::claim(std::string_view id, std::string detail, std::vector<Request> example,
                  std::optional<std::string> variable) {
  if (!admits(example)) return false;
  note(id, std::move(detail), std::move(variable));
  findings_.back().example = std::move(example);
  return true;
}

void Trial::note(std::string_view id, std::string detail, std::optional<std::string> variable) {
  findings_.push_back({&finding_kind(id), index_, std::move(variable), std::move(detail)});
}

}  // namespace verbatim::policy::audit
