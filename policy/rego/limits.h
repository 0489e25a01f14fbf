#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace verbatim::rego {

// The agent's own limits. A policy beyond them is invalid.
inline constexpr size_t kMaxPolicyBytes = size_t{16} << 20;
inline constexpr size_t kMaxPolicyLines = 200'000;
inline constexpr uint32_t kMaxColumn = 65'536;

// What hostile input may cost here. The agent has no such limits, so going beyond one is
// "cannot decide". The depths also bound every recursion, in copying and destroying too.
inline constexpr uint32_t kMaxNesting = 30;  // Under the 32 at which regorus starts to refuse.
inline constexpr uint32_t kMaxExpressionHeight = 200;
inline constexpr uint32_t kMaxEvaluationDepth = 1'000;
inline constexpr uint32_t kMaxValueDepth = 256;
inline constexpr uint64_t kMaxValueBytes = uint64_t{256} << 20;
inline constexpr uint64_t kMaxCompileSteps = 50'000'000;
inline constexpr uint64_t kMaxEvaluationSteps = 200'000'000;
// Keeping a value costs this many steps.
inline constexpr uint64_t kStepsPerKeptValue = 64;
// And so does going on after an error.
inline constexpr uint64_t kStepsPerError = 500;

[[noreturn]] inline void exceed_limit(std::string_view what) {
  throw CannotDecide("rego_limit", std::string(what) + " is beyond Verbatim's limit");
}

// Work that is left. Counting it, not timing it, keeps the answer the same on every machine.
class Budget {
 public:
  Budget(uint64_t steps, const char* what) : left_(steps), what_(what) {}

  void spend(uint64_t steps) {
    if (steps > left_) [[unlikely]] {
      exceed_limit(what_);
    }
    left_ -= steps;
  }

 private:
  uint64_t left_;
  const char* what_;
};

}  // namespace verbatim::rego
