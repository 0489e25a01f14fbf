#pragma once

#include <cstdint>

namespace verbatim::rego {

enum class RuleKind : uint8_t {
  kValue,  // head [:= value]; a head that ends in brackets gives one key of an object
  kSet,    // head contains value; v0's `a.b { ... }` has no value
  kFunction,
  kDefault,
};

}  // namespace verbatim::rego
