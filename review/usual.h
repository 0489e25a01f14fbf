#pragma once

#include <set>
#include <string_view>

#include "policy/rego/value.h"

// The parts of policy_data that a brief review only counts. It shows all else.
namespace verbatim::review {

enum class Scope { kPause, kContainer, kPod };

// Lists are judged whole, so that a missing item shows. `path` ends in [] for a mount or a
// variable.
bool is_usual(Scope scope, std::string_view path, const rego::Value& value);
// The fields that genpolicy always writes, other than annotations, sysctls and mounts.
std::set<std::string_view> usual_fields(Scope scope);
bool is_usual_capability(std::string_view name, std::string_view sets);

}  // namespace verbatim::review
