#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/rego/value.h"

// Of policy/policy_data.h and policy/listed_variables.h. policy/model/ has replaced them.
namespace verbatim::policy {

struct ListedVariable;

// These take an item of policy_data.containers.
bool is_pause_container(const rego::Value& container);
// "(pause)" for the sandbox's own container, which has no name.
std::string container_name(const rego::Value& container);
std::vector<ListedVariable> listed_variables(const rego::Value& container);

// The pattern for a variable whose value is kSettingsPlaceholder; undefined if there is none.
const rego::Value& pattern_in_settings(const rego::Value& policy_data, std::string_view name);

}  // namespace verbatim::policy
