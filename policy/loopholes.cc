// The agent itself is asked. One "yes" proves that a policy can be replaced, but one "no" proves
// the opposite only if the rule cannot see the request or the state, which the compiled code shows.

#include "policy/loopholes.h"

#include "base/escape.h"
#include "policy/agent.h"
#include "policy/constant_rules.h"
#include "policy/finding_types.h"

namespace verbatim::policy {
namespace {

using rego::Value;
using enum FindingType;

constexpr std::string_view kSetPolicy = "SetPolicyRequest";

Loophole loophole(FindingType type, std::string message, std::vector<Request> example = {}) {
  return {std::string(id_of(type)), std::move(message), std::move(example)};
}

std::vector<Loophole> examine(const rego::Policy& policy) {
  Agent agent(policy);
  const Request replace = {
      std::string(kSetPolicy),
      Value::object({{Value::string("policy"), Value::string("package agent_policy\n")}})};
  if (agent.allows_failures()) {
    return {
        loophole(kPolicyNotEnforced,
                 "AllowRequestsFailingPolicy is true: the agent serves what the policy denies, and "
                 "lets the host replace the policy",
                 {replace})};
  }

  if (agent.decide(replace).result == Decision::Result::kAllowed) {
    return {
        loophole(kPolicyReplaceable,
                 "the policy allows SetPolicyRequest: the host can replace it after attestation",
                 {replace})};
  }
  if (can_vary(policy, kSetPolicy)) {
    return {
        loophole(kPolicyMayBeReplaceable,
                 "SetPolicyRequest depends on the request or the state: the host may be able to "
                 "replace the policy after attestation")};
  }
  if (policy.package() != "data.agent_policy") {
    return {loophole(kPolicyNotForKata,
                     "the policy's package is " + quote_start(policy.package()) +
                         ", not Kata's; whether its agent enforces and keeps it is not known")};
  }
  return {};
}

}  // namespace

FindingType Loophole::type() const { return finding_type_with_id(id); }

std::vector<Loophole> find_loopholes(const std::optional<std::string>& policy) {
  if (!policy) {
    return {
        loophole(kPolicyAbsent, "the init-data holds no policy, so the guest image's own applies")};
  }
  try {
    return examine(rego::Policy(*policy));
  } catch (const Error& error) {
    return {loophole(
        kPolicyUndecided,
        std::string("cannot tell whether the policy is enforced and kept: ") + error.what())};
  }
}

}  // namespace verbatim::policy
