#include "policy/policy_data.h"

#include <array>

#include "policy/rego/evaluator.h"

namespace verbatim::policy {

rego::Value policy_data_of(const rego::Policy& policy) { return constant_of(policy, kPolicyData); }

rego::Value constant_of(const rego::Policy& policy, std::string_view rule) {
  const std::array<std::string_view, 2> path = {"agent_policy", rule};
  const rego::Value nothing = rego::Value::object({});
  try {
    return rego::Evaluator(policy).query(path, nothing, nothing);
  } catch (const rego::EvaluationError&) {
    return {};
  }
}

}  // namespace verbatim::policy
