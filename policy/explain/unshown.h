#pragma once

#include <string>
#include <vector>

#include "policy/explain/denial.h"
#include "policy/rego/outline.h"

// What can be said of a denial whose message holds no request.
namespace verbatim::policy {

// Whether the message's prints start with a place where this policy prints nothing.
bool is_from_another_policy(const rego::Outline& outline, const Denial& denial);

bool prints_at(const rego::Outline& outline, uint32_t line);

// The guest's words, and what the rules ask of such a request. Safe on a terminal.
std::vector<std::string> notes_on_unshown(const rego::Outline& outline, const Denial& denial);

}  // namespace verbatim::policy
