#pragma once

#include "policy/audit/audit.h"
#include "policy/audit/request_search.h"

// For rules of no known release, such as hand-written ones.
namespace verbatim::policy::audit {

// Whether some container of the host's own passes, and some exec of its own.
void check_any_container_and_exec(RequestSearch& search, Report& report);

// For a policy that lists no containers: finds those that its rules allow, and tries each as if it
// were listed. Returns what such a list would say.
model::PolicyData check_unlisted_containers(RequestSearch& search, Report& report);

}  // namespace verbatim::policy::audit
