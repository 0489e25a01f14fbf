#pragma once

#include <map>

#include "policy/audit/audit.h"
#include "policy/model/policy_data.h"

namespace verbatim::policy::audit {

// What was found for a container under known rules, by all that it depends on.
struct ContainerMemory {
  std::map<rego::Value, Report> reports;
};

// Plays the host for each of policy_data.containers, and adds it to the report with its findings.
void check_listed_containers(const rego::Outline& outline, const model::PolicyData& data,
                             ContainerMemory* memory, Report& report);

}  // namespace verbatim::policy::audit
