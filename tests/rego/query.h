#pragma once

#include <string>
#include <string_view>

#include "policy/rego/evaluator.h"
#include "policy/rego/value_json.h"
#include "tests/support/split.h"

namespace verbatim::testing {

// The value of the rule `r` among `rules`, which are Rego v1.
inline rego::Value value_of_r(const std::string& rules, const rego::Value& input = {},
                              const rego::Trace& trace = {}) {
  constexpr std::string_view kPath[] = {"t", "r"};
  return rego::Evaluator(rego::Policy("package t\n" + rules, rego::Dialect::kV1))
      .query(kPath, input, rego::parse_json(R"({"pstate":{"1":"one"}})"), trace);
}

}  // namespace verbatim::testing
