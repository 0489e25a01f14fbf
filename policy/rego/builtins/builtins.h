#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "policy/regex/regex.h"
#include "policy/rego/limits.h"
#include "policy/rego/value.h"

namespace verbatim::rego {

// A call's arguments, which have the types that the builtin declares.
struct Arguments {
  std::array<const Value*, 4> values = {};

  const Value& operator[](size_t i) const { return *values[i]; }
  std::string_view text(size_t i) const { return values[i]->as_string(); }
  Number number(size_t i) const { return values[i]->as_number(); }
};

// What builtins share with the evaluator that calls them.
class BuiltinContext {
 public:
  static Budget full_budget() { return {kMaxEvaluationSteps, "the work of this evaluation"}; }

  // Accounts for a walk over `value`, at `cost` steps for each part or 32 bytes of text.
  void spend_on(const Value& value, uint64_t cost = 1) {
    budget.spend(value.weight() / sizeof(Value) * cost);
  }

  // Null for a pattern that Rust refuses. Valid until the next call.
  const regex::Regex* regex(const Value& pattern);

  Budget budget = full_budget();

 private:
  struct Cached {
    Value pattern;  // Owns the text of the map's key.
    std::unique_ptr<regex::Regex> regex;
    bool was_reused = false;  // Since the cache was last full.
  };
  std::unordered_map<std::string_view, Cached> regexes_;
};

struct Builtin {
  using Function = Value (*)(const Arguments&, BuiltinContext&);
  static constexpr uint8_t kFixedWork = 0;
  static constexpr uint8_t kByteByByte = 32;

  std::string_view name;
  // A letter for each: s string, n number, a array, t set, o object, l array or set,
  // c any collection, * anything.
  std::string_view parameters;
  // Returns undefined where regorus has an error. Null if the agent has it and Verbatim does not.
  Function run;
  uint8_t cost = 1;        // Of a walk over its arguments and its result; see spend_on().
  bool may_abort = false;  // Some arguments make regorus panic or run out of memory.

  bool accepts(size_t position, const Value& argument) const {
    // The letters that take each Value::Type, as a bit for each of their last five bits.
    static constexpr auto kTakenBy = [] {
      constexpr std::array kLetters = {"*", "*", "*n", "*s", "*alc", "*tlc", "*oc", ""};
      std::array<uint32_t, kLetters.size()> masks = {};
      for (size_t type = 0; type < masks.size(); ++type) {
        for (const char letter : std::string_view(kLetters[type]))
          masks[type] |= 1U << (letter & 31);
      }
      return masks;
    }();
    return (kTakenBy[static_cast<size_t>(argument.type())] >> (parameters[position] & 31) & 1) != 0;
  }
};

// A builtin of regorus as the agent builds it, or nullptr.
const Builtin* find_builtin(std::string_view name);

// One table for each file of this folder.
std::span<const Builtin> collection_builtins();
std::span<const Builtin> encoding_builtins();
std::span<const Builtin> format_builtins();
std::span<const Builtin> number_builtins();
std::span<const Builtin> pattern_builtins();
std::span<const Builtin> string_builtins();

}  // namespace verbatim::rego
