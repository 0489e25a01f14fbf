#pragma once

#include <cstdint>

#include "policy/rego/value.h"

namespace verbatim::rego {

enum class Operator : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kUnion,
  kIntersection,
};

// `left op right` for defined operands. Throws EvaluationError for operands of the wrong type,
// where a builtin would only be undefined.
Value apply(Operator op, const Value& left, const Value& right);

}  // namespace verbatim::rego
