#pragma once

#include "policy/audit/audit.h"

// What can be said of a finding only once all are known.
namespace verbatim::policy::audit {

// What the host gets from an exec depends on the streams that it may use.
void add_gains_of_exec(Report& report);

// The line of the container or variable in policy_data, or else of the rule that allowed it.
void add_lines(const rego::Outline& outline, Report& report);

// For a policy that can take the guard.
void recommend_guard(Report& report);

}  // namespace verbatim::policy::audit
