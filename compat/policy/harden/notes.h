#pragma once

#include <string>
#include <vector>

#include "policy/harden/harden.h"

namespace verbatim::policy {

// Where the hardened policy may refuse an honest host. Safe on a terminal.
std::vector<std::string> notes_on(const rego::Value& policy_data, Hardening hardening);

}  // namespace verbatim::policy
