#pragma once

#include <optional>
#include <span>

#include "policy/agent.h"
#include "policy/model/policy_data.h"
#include "policy/rego/outline.h"

namespace verbatim::policy::audit {

// Whether the policy itself allows each request, from a new agent's state.
bool admits(const rego::Policy& policy, std::span<const Request> requests);

// The rules of `outline`, which has a plain policy_data, for a TrialAgent that is focused.
rego::Policy without_policy_data(const rego::Outline& outline);

// Decides the audit's own requests. Use one in each thread.
class TrialAgent {
 public:
  explicit TrialAgent(const rego::Policy& policy) : policy_(policy), agent_(policy) {}
  // For known rules, which compare a request with each container in turn. To show them only the
  // containers in focus keeps an audit's time linear. `rules` is from without_policy_data().
  TrialAgent(rego::Policy policy, rego::Policy rules);

  const rego::Policy& policy() const { return policy_; }
  bool is_focused() const { return focused_data_.has_value(); }

  // The requests that follow are meant for these. Only the second kind of agent heeds it.
  void focus(const model::PolicyData& data, std::span<const model::Container* const> containers);

  // As audit::admits().
  bool admits(std::span<const Request> requests);
  // The agent's document after the last call of admits().
  const rego::Value& data() const { return agent_.data(); }

 private:
  rego::Policy policy_;
  Agent agent_;
  std::optional<rego::Value> focused_data_;
};

}  // namespace verbatim::policy::audit
