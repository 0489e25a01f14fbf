#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace verbatim::rego {

// A stretch of the policy's text. `line` is that of its start.
struct Location {
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t line = 0;
};

// A fault in the policy's text. The reason is rego_syntax if the agent would not load the policy,
// and rego_compile if it would load it and then fail every request.
class PolicyError : public BadInput {
 public:
  PolicyError(std::string reason, Location where, std::string message)
      : BadInput(std::move(reason), std::move(message)), where_(where) {}

  Location where() const { return where_; }

 private:
  Location where_;
};

[[noreturn]] inline void syntax_error(Location where, std::string message) {
  throw PolicyError("rego_syntax", where, std::move(message));
}

[[noreturn]] inline void compile_error(Location where, std::string message) {
  throw PolicyError("rego_compile", where, std::move(message));
}

[[noreturn]] inline void unsupported(Location where, std::string_view feature) {
  throw CannotDecide("rego_unsupported", "policy line " + std::to_string(where.line) + ": " +
                                             std::string(feature) + " is not supported");
}

}  // namespace verbatim::rego
