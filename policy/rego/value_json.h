#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "policy/rego/value.h"

namespace verbatim::rego {

// JSON as the agent's regorus reads it: of repeated keys the last counts, and an object whose only
// key is "$serde_json::private::Number" is a number. Throws BadInput with the line and column.
Value parse_json(std::string_view text);

// The object, array or string that starts at `offset`, which moves past it.
Value parse_json_at(std::string_view text, size_t& offset);

// Compact JSON, as serde_json writes it. A set is an array, and a key that is no string is its JSON
// text. Invisible characters are not escaped, so this is not for terminals.
std::string to_json(const Value& value);

// What print() writes for one argument.
std::string to_print_text(const Value& value);

// What sprintf() writes for %v.
std::string to_sprintf_text(const Value& value);

}  // namespace verbatim::rego
