#pragma once

#include <memory>
#include <optional>

#include "policy/agent.h"
#include "policy/diagnosis/diagnosis.h"
#include "policy/explain/denial.h"
#include "policy/explain/explanation.h"
#include "policy/rego/outline.h"

namespace verbatim::policy {

namespace model {
struct PolicyData;
}

// Says why one policy does not allow requests.
class Explainer {
 public:
  // Throws CannotDecide.
  explicit Explainer(const rego::Policy& policy);

  const rego::Policy& policy() const { return outline_.policy(); }

  // For a request that got `decision`, with `data` as the agent's document.
  // Throws CannotDecide.
  Explanation explain(const Request& request, const Decision& decision,
                      const rego::Value& data) const;

  struct Verdict {
    Decision decision;
    Explanation explanation;  // Without causes if the request is allowed.
  };
  // For a request whose earlier state is unknown: assumes the state that suits it best, and says
  // which. Throws CannotDecide, also if the causes lie in fields that the denial does not show.
  Verdict judge_alone(const Denial& denial) const;
  // Where that cannot decide for a message without a request: the guest's words, and what the rules
  // ask of such a request.
  std::vector<std::string> notes_without_request(const Denial& denial) const;

 private:
  diagnosis::Diagnosis diagnose(const Request& request, const rego::Value& data) const;
  diagnosis::PlacePointer container_at(const rego::Value& index) const;
  Cause cause_without_statement(const Request& request, const Decision& decision) const;
  rego::Value likeliest_state(const Request& request, std::vector<std::string>& assumptions) const;

  rego::Outline outline_;
  std::shared_ptr<const model::PolicyData> policy_data_;
  // Under the guard: for the rules without it, on the same lines.
  std::shared_ptr<const Explainer> unguarded_;
};

// Follows an agent, whose policy a request can replace.
class AgentExplainer {
 public:
  const Explainer& of(const rego::Policy& policy);

  // For the request that `agent` has just decided. Empty if the policy allowed it. Where finding
  // the causes is beyond a limit there are none, and a note says so: the decision still stands.
  Explanation explain(const Agent& agent, const Request& request, const Decision& decision);

 private:
  std::optional<Explainer> explainer_;
};

}  // namespace verbatim::policy
