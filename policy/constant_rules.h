#pragma once

#include <string_view>

#include "policy/rego/policy.h"

namespace verbatim::policy {

// False only if the compiled code shows that the rule for this kind of request sees neither the
// request nor the state. One answer then holds for every such request.
bool can_vary(const rego::Policy& policy, std::string_view kind);

}  // namespace verbatim::policy
