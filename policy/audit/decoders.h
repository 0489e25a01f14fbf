#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/rego/outline.h"

namespace verbatim::policy::audit {

// Where a person, or a tool that reads policy_data as JSON, would see another policy than the
// agent.
std::vector<std::string> decoder_differences(const rego::Outline& outline);

// Only that of a tool which reads policy_data as JSON, as Trustee does.
std::optional<std::string> other_policy_data(const rego::Outline& outline);

}  // namespace verbatim::policy::audit
