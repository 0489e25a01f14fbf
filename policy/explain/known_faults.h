#pragma once

#include "policy/explain/explanation.h"
#include "policy/model/policy_data.h"

namespace verbatim::policy {

// Where genpolicy would only write the same policy again, says why, and what does help.
// `container` is the one that the request was meant for, or null.
void name_known_fault(const model::Container* container, Cause& cause);

}  // namespace verbatim::policy
