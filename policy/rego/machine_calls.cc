// Calls of the policy's own functions. regorus runs every definition, and drops the errors of
// some if another gives a value.

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "policy/rego/machine.h"

namespace verbatim::rego {

using code::Definition;
using code::Index;

void Machine::Outcome::add(Value result) {
  if (!value.is_defined()) {
    value = std::move(result);
  } else if (value != result) {
    has_conflict = true;
  }
}

template <typename Action>
void Machine::dropping_errors(Outcome& outcome, const Action& action) {
  const size_t operands = operands_.size();
  try {
    action();
  } catch (EvaluationError& error) {
    builtins_.budget.spend(kStepsPerError);
    operands_.resize(operands);
    if (error.line == 0) error.line = line_;
    outcome.left_nested_body = outcome.left_nested_body || error.left_nested_body;
    if (!outcome.error) outcome.error = error;
  }
}

void Machine::run_definition(Index index, size_t first_argument, Outcome& outcome) {
  const Definition& definition = program_.definitions[index];
  const Activation activation(*this, index);
  for (size_t i = 0; i < definition.parameters.size(); ++i) {
    if (!match(definition.parameters[i], *arguments_[first_argument + i])) return;
  }
  // Only the errors of the body are dropped, and not a conflict among its own results.
  bool conflicts = false;
  dropping_errors(outcome, [&] {
    for (const code::Body& body : definition.bodies) {
      Sink sink{Sink::Kind::kFunction, body};
      if (!solve(body.steps, sink)) continue;
      for (const Value& other : sink.values) conflicts = conflicts || other != sink.result;
      if (sink.result.is_defined()) {
        outcome.add(std::move(sink.result));
      } else if (!definition.has_value) {
        outcome.add(Value::boolean(true));
      }
      return;
    }
  });
  if (conflicts) {
    line_ = definition.where.line;
    throw EvaluationError(quote(definition.name) + " has two results for the same arguments");
  }
}

const Value& Machine::call(const Expression& expression) {
  const code::Function& function = program_.functions[expression.index];
  const uint32_t line = line_;
  // The arguments of all calls under way share one stack. What an error leaves on it is harmless.
  const size_t first_argument = arguments_.size();
  bool all_defined = true;
  for (size_t i = 0; i < expression.parts.size(); ++i) {
    const Value& argument = evaluate(expression.parts[i]);
    all_defined = all_defined && argument.is_defined();
    if (arguments_.size() != first_argument + i) arguments_.resize(first_argument + i);
    arguments_.push_back(&argument);
  }

  Outcome outcome;
  const bool may_skip = !trace_->on_print && !reports_failures_;
  for (const Index index :
       all_defined ? std::span(function.definitions) : std::span<const Index>()) {
    const Definition& definition = program_.definitions[index];
    if (definition.parameters.size() != expression.parts.size()) {
      throw EvaluationError(fmt::format("{} takes {} arguments, not {}", quote(function.name),
                                        definition.parameters.size(), expression.parts.size()));
    }
    builtins_.budget.spend(1 + definition.parameters.size());
    if (may_skip && definition.is_skippable && outcome.value.is_defined()) continue;
    run_definition(index, first_argument, outcome);
  }
  arguments_.resize(first_argument);

  if (all_defined && !outcome.value.is_defined() && !outcome.error) {
    for (size_t i = 0; i < filings_ * function.defaults.size(); ++i) {
      const Index index = function.defaults[i % function.defaults.size()];
      builtins_.budget.spend(1);
      const Activation activation(*this, index);
      dropping_errors(outcome, [&] {
        const Value& value = evaluate(*program_.definitions[index].bodies[0].value);
        if (!value.is_defined()) unsupported(expression.where, "a function's undefined default");
        outcome.add(value);
      });
    }
  }
  line_ = line;

  if (outcome.error && !outcome.value.is_defined()) {
    outcome.error->left_nested_body = outcome.left_nested_body;
    throw EvaluationError(*outcome.error);
  }
  // An error that leaves an `every` or a comprehension leaves regorus's stack of contexts one too
  // deep. If it is then dropped, the callers' results go to the wrong place.
  if (outcome.left_nested_body) {
    unsupported(expression.where, "going on after an error inside `every` or a comprehension");
  }
  if (outcome.has_conflict) {
    throw EvaluationError(quote(function.name) + " has two results for the same arguments");
  }
  return keep(expression, std::move(outcome.value));
}

}  // namespace verbatim::rego
