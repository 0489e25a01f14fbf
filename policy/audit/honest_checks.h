#pragma once

#include "policy/audit/audit.h"
#include "policy/harden/versions.h"

// Where a policy stops an honest host.
namespace verbatim::policy::audit {

// How `policy` answers requests of this kind.
Allows allowance_of(const rego::Policy& policy, std::string_view kind);

// A dialect that today's agent does not load, and requests that every pod needs.
void check_start(const rego::Outline& outline, const Recognition& recognition, Report& report);

// Where genpolicy or `harden` lists one thing and the runtime sends another. Call it last: it
// replaces a container_unconfirmed whose cause it knows. `pod` may be null.
void check_disagreements(const rego::Outline& outline, const Recognition& recognition,
                         const model::PolicyData& data, const model::DeclaredPod* pod,
                         Report& report);

}  // namespace verbatim::policy::audit
