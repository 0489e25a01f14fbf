#pragma once

#include "policy/audit/audit.h"
#include "policy/guard/guard.h"
#include "policy/model/policy_data.h"

namespace verbatim::policy::audit {

// Adds the containers of a guarded policy, and what its guard leaves to the host. This is read from
// the guard's facts, and is the most that the host can do: the other rules may allow less. So these
// findings have no examples.
void check_guard(const model::PolicyData& data, const guard::Settings& settings, Report& report);

}  // namespace verbatim::policy::audit
