#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/audit/trial_agent.h"
#include "policy/diagnosis/diagnosis.h"

namespace verbatim::policy::audit {

// Finds requests that rules of any shape allow. It starts from one of the audit's, asks which
// statement denies it, and changes that field to what the statement wants, or to a constant of the
// policy. Whatever it finds is allowed; what it does not find may be too.
class RequestSearch {
 public:
  // Fields that stay as they are, as `explain` writes them: "OCI.Process.Args".
  using Kept = std::vector<std::string_view>;

  // Without `changes_requests`, it only asks the agent.
  RequestSearch(const rego::Outline& outline, bool changes_requests);

  // `example` with its last request changed until all are allowed, or nothing.
  std::optional<std::vector<Request>> allowed(std::vector<Request> example, const Kept& kept);

  TrialAgent& agent() { return agent_; }
  // The strings and numbers, and the lists of strings, that are written in the policy.
  const std::vector<rego::Value>& constants() const { return constants_; }
  // Whether it has given up on a request for want of steps.
  bool is_exhausted() const { return is_exhausted_; }

 private:
  std::vector<diagnosis::Diagnosis> diagnose(const std::vector<Request>& example);
  std::vector<rego::Value> values_for(const diagnosis::Mismatch& mismatch) const;
  bool mend(std::vector<Request>& example, size_t definition, diagnosis::Diagnosis found,
            const Kept& kept);

  TrialAgent agent_;
  bool changes_requests_;
  std::vector<rego::Value> constants_;
  size_t steps_ = 0;
  bool is_exhausted_ = false;
};

}  // namespace verbatim::policy::audit
