#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/rego/evaluation_error.h"
#include "policy/rego/policy.h"
#include "policy/rego/value.h"

namespace verbatim::rego {

// A statement that did not hold. The views are valid during the call that reports it.
struct Failure {
  struct Operand {
    std::string_view text;
    Value value;
  };
  struct Frame {
    std::string_view rule;
    uint32_t line;  // Of this definition of it.
  };

  uint32_t line;
  std::string_view text;
  std::vector<Operand> operands;
  std::span<const Frame> stack;  // The rules and functions under way, outermost first.
};

// What to report during a query. With neither, no print is built and needless work is skipped.
struct Trace {
  // Each print(), with the text that regorus gives it, without its "file:line: ".
  std::function<void(uint32_t line, std::string_view text)> on_print;
  std::function<void(const Failure&)> on_failure;
};

class Machine;

// Runs queries on one policy, as regorus does with the agent's settings. It keeps compiled
// regular expressions, but no result, from one query to the next. Use one in each thread.
class Evaluator {
 public:
  explicit Evaluator(Policy policy);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  // The value of `data.<path>`, which may be undefined. `data` is an object.
  // Throws EvaluationError where regorus fails, and CannotDecide where its answer is not known.
  Value query(std::span<const std::string_view> path, const Value& input, const Value& data,
              const Trace& trace = {});

  const Policy& policy() const;

  // Tells of data that the agent has replaced, after which regorus files every rule once more.
  void note_new_data();
  // Undoes every note_new_data().
  void forget_data();

 private:
  std::unique_ptr<Machine> machine_;
};

}  // namespace verbatim::rego
