#pragma once

#include "policy/audit/audit.h"
#include "policy/model/policy_data.h"

namespace verbatim::policy::audit {

// What the pod itself asks for: root, capabilities beyond a container, and code in a volume.
void check_privileges(const model::PolicyData& data, Report& report);

// Gives each container its parts, with the pins that the report's findings leave them.
void add_parts(const model::PolicyData& data, Report& report);

}  // namespace verbatim::policy::audit
