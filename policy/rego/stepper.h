#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "policy/rego/code.h"
#include "policy/rego/evaluator.h"

namespace verbatim::rego {

// Runs a query, and then lets its owner run any single statement again with variables of the
// owner's choice, as a debugger does. All of that shares the query's limit on steps, so each
// function may throw CannotDecide.
class Stepper {
 public:
  // Throws EvaluationError as Evaluator::query() does.
  Stepper(const Policy& policy, std::span<const std::string_view> path, Value input, Value data);
  Stepper(const Stepper&) = delete;
  ~Stepper();

  // Every variable that these read must have been bound. An error is undefined, or does not hold.
  Value evaluate(const code::Expression& expression);
  bool holds(const code::Step& step);

  void bind(code::Index variable, Value value);
  void spend(uint64_t steps);

  // Runs `action` as one more level of evaluation, and if given, with a definition under way.
  void descend(code::Index definition, const std::function<void()>& action);

 private:
  Value input_;
  Value data_;
  Trace silence_;
  std::vector<Value> variables_;
  std::unique_ptr<Machine> machine_;
};

}  // namespace verbatim::rego
