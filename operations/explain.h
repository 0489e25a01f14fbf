#pragma once

#include <functional>
#include <string>

#include "operations/answer.h"
#include "policy/explain/explainer.h"

namespace verbatim::operations {

struct Explained {
  policy::Explainer::Verdict verdict;
  // Why that does not explain the guest's denial, and what would. Empty if it does.
  std::string doubt;
};

// Why were these requests denied? `report` gets each but a log's allowed ones. The answer is kNo
// if every denial has its causes, and kYes if there is none. The names are for errors.
Answer explain_denials(const rego::Policy& policy, const std::string& policy_name,
                       const policy::Denials& denials, const std::string& denials_name,
                       const std::function<void(const policy::Request&, const Explained&)>& report);

}  // namespace verbatim::operations
