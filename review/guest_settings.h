#pragma once

#include "initdata/document.h"
#include "policy/audit/audit.h"

namespace verbatim::review {

// Judges aa.toml, cdh.toml and any other file beside the policy, whose audit `report` holds.
void check_guest_settings(const initdata::Entries& entries, policy::audit::Report& report);

}  // namespace verbatim::review
