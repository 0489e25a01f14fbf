#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/rego/evaluator.h"
#include "policy/rego/value_json.h"

namespace verbatim::testing {

inline std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (size_t at = 0; (at = text.find(separator)) != text.npos;) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  parts.push_back(text);
  return parts;
}

// The value of the rule `r` among `rules`, which are Rego v1.
inline rego::Value value_of_r(const std::string& rules, const rego::Value& input = {},
                              const rego::Trace& trace = {}) {
  constexpr std::string_view kPath[] = {"t", "r"};
  return rego::Evaluator(rego::Policy("package t\n" + rules, rego::Dialect::kV1))
      .query(kPath, input, rego::parse_json(R"({"pstate":{"1":"one"}})"), trace);
}

}  // namespace verbatim::testing
