#include "policy/policy_data.h"

#include <array>

#include "policy/rego/evaluator.h"
#include "policy/values.h"

namespace verbatim::policy {

rego::Value policy_data_of(const rego::Policy& policy) {
  const std::array<std::string_view, 2> path = {"agent_policy", kPolicyData};
  const rego::Value nothing = rego::Value::object({});
  try {
    return rego::Evaluator(policy).query(path, nothing, nothing);
  } catch (const rego::EvaluationError&) {
    return {};
  }
}

bool is_pause_container(const rego::Value& container) {
  return text_of(container["OCI"]["Annotations"][kContainerType]) == "sandbox";
}

std::string container_name(const rego::Value& container) {
  if (is_pause_container(container)) return "(pause)";
  return std::string(text_of(container["OCI"]["Annotations"][kContainerName]));
}

}  // namespace verbatim::policy
