#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "policy/rego/outline.h"

// Writing Rego, for each kind of hardening.
namespace verbatim::policy {

struct TextEdit {
  size_t begin;
  size_t end;
  std::string text;
};

// An edit that starts inside an earlier one is dropped.
std::string edited(std::string_view original, std::vector<TextEdit> edits);

// Rules that open each body with " if {", as `dialect` needs them.
std::string in_dialect(std::string_view rules, rego::Dialect dialect);

// As a literal, over several lines where one would be long. Older agents refuse 1,024 columns.
std::string as_rego(const Json& value);

}  // namespace verbatim::policy
