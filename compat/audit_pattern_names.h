#pragma once

#include <vector>

#include "policy/rego/outline.h"

// Of policy/audit/patterns.h.
namespace verbatim::policy::audit {

struct Pattern;

// From allow_env_regex.
std::vector<Pattern> environment_patterns(const rego::Outline& outline,
                                          const rego::Value& policy_data);

}  // namespace verbatim::policy::audit
