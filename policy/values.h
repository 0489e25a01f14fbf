#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "policy/rego/value.h"

// Reading and building requests and policy data, in which any part may be missing or of any type.
namespace verbatim::policy {

// Empty for what is no string.
std::string_view text_of(const rego::Value& value);

// The parts of `text` between the separators; at least one.
std::vector<std::string> split_at(std::string_view text, char separator);

// The items of a list that are strings.
std::vector<std::string> texts_of(const rego::Value& list);
rego::Value list_of(std::span<const std::string> texts);

// `object` with `value` at `path`. An undefined value removes the key.
rego::Value with(const rego::Value& object, std::initializer_list<std::string_view> path,
                 const rego::Value& value);

// Null for undefined, and an array for a set.
Json json_of(const rego::Value& value);

// The two sides of an environment entry's first "=". Without one, all is the name.
inline std::string_view variable_name(std::string_view entry) {
  return entry.substr(0, entry.find('='));
}
inline std::string_view variable_value(std::string_view entry) {
  return entry.substr(std::min(variable_name(entry).size() + 1, entry.size()));
}

}  // namespace verbatim::policy
