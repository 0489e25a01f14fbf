#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "policy/audit/audit.h"

namespace verbatim::policy::audit {

std::string_view name_of(Pin pin);

// For people. The first line says what the rules are.
std::vector<std::string> lines_of(const Report& report);

// Adds the fields `rules`, `containers`, `findings`, `requests`, `undecided` and `settings`.
void add_json(const Report& report, Json::Object& object);

// A finding's requests, each as a line of the agent's log; null if it has none.
Json example_json(const Finding& finding);

}  // namespace verbatim::policy::audit
