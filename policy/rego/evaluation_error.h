#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "base/error.h"

namespace verbatim::rego {

// An error that regorus raises too. It is an answer, not a refusal: the agent fails the request.
class EvaluationError : public Error {
 public:
  explicit EvaluationError(std::string message) : Error("rego_evaluation", std::move(message)) {}

  // The innermost statement or rule, filled in on the way out.
  uint32_t line = 0;
  // Whether it left an `every` or a comprehension; see Machine::call().
  bool left_nested_body = false;
};

}  // namespace verbatim::rego
