// Depth-first search for the solutions of a body. A step that iterates runs the remaining steps
// once for each item. Backtracking undoes nothing, because a variable is bound again before any
// later step can read it.

#include <fmt/core.h>

#include "policy/rego/machine.h"

namespace verbatim::rego {

using code::Step;

bool Machine::solve(Steps steps, Sink& sink) {
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    builtins_.budget.spend(1);
    line_ = step.where.line;
    if (step.kind == Step::Kind::kSomeIn || step.kind == Step::Kind::kLoop) {
      return solve_for_each(step, steps.subspan(i + 1), sink);
    }
    if (step.only_prints && !trace_->on_print) continue;
    const bool held = reports_failures_ ? holds_or_reports(step) : holds(step) != step.is_negated;
    if (!held) return false;
  }
  if (!sink.is_rule() && !sink.body.value && sink.body.head_loops.empty()) return true;
  const bool yielded = yield(sink.body.head_loops, sink);
  return sink.body.value ? !sink.is_spoiled() : yielded;
}

bool Machine::holds_or_reports(const Step& step) {
  const size_t first_operand = operands_.size();
  const bool held = holds(step) != step.is_negated;
  finish_report(step, held, first_operand);
  return held;
}

bool Machine::solve_nested(Sink& sink) {
  try {
    return solve(sink.body.steps, sink);
  } catch (EvaluationError& error) {
    error.left_nested_body = true;
    throw;
  }
}

bool Machine::holds(const Step& step) {
  if (step.kind == Step::Kind::kTest) return evaluate(step.terms[0]).is_truthy();
  if (step.kind == Step::Kind::kEvery) return holds_for_every(step);
  for (size_t i = 0; i < step.terms.size(); ++i) {
    if (!match(step.patterns[i], evaluate(step.terms[i]))) return false;
  }
  return true;
}

bool Machine::bind_item(const Step& step, const Value& collection, size_t position) {
  builtins_.budget.spend(1);
  if (step.patterns[0].kind != code::Pattern::Kind::kIgnore) {
    const Value& key = collection.is(Value::Type::kArray)
                           ? results_[step.key] = Value::count(position)
                           : collection.keys()[position];
    if (!match(step.patterns[0], key)) return false;
  }
  return match(step.patterns[1], collection.values()[position]);
}

// The only positions at which the next step can hold, if an index knows them. They are a copy,
// since a function that calls itself may rebuild the index meanwhile.
std::optional<std::vector<uint32_t>> Machine::candidates(const Step& step, Steps rest,
                                                         const Value& collection) {
  constexpr size_t kFewestToIndex = 3;
  if (!step.sought_operand || reports_failures_ || collection.values().size() < kFewestToIndex) {
    return std::nullopt;
  }
  const Value& sought = evaluate(rest[0].terms[0].parts[*step.sought_operand]);
  StringIndex& index = indexes_[&step];
  if (!sought.is(Value::Type::kString) || !index.prepare(collection, builtins_.budget))
    return std::nullopt;
  builtins_.spend_on(sought);
  const std::span<const uint32_t> positions = index.candidates(sought.as_string());
  return std::vector(positions.begin(), positions.end());
}

bool Machine::solve_for_each(const Step& step, Steps rest, Sink& sink) {
  const Descent descent(*this);
  const size_t first_operand = operands_.size();
  const Value& collection = evaluate(step.terms[0]);
  const bool is_some_in = step.kind == Step::Kind::kSomeIn;
  if (is_some_in && collection.is_defined() && !collection.is_collection()) {
    line_ = step.where.line;
    throw EvaluationError(
        fmt::format("`some ... in` needs a collection, not {}", describe(collection.type())));
  }
  bool matched = false;
  bool solved = false;
  const std::optional<std::vector<uint32_t>> positions = candidates(step, rest, collection);
  for (size_t i = 0; i < (positions ? positions->size() : collection.values().size()); ++i) {
    if (!bind_item(step, collection, positions ? (*positions)[i] : i)) continue;
    matched = true;
    const bool found = solve(rest, sink);
    solved = solved || found;
    if (sink.is_satisfied && (found || !is_some_in)) break;
  }
  if (reports_failures_) finish_report(step, matched, first_operand);
  return solved;
}

// Unlike in OPA, a domain that is no collection simply fails.
bool Machine::holds_for_every(const Step& step) {
  const Descent descent(*this);
  const Value& domain = evaluate(step.terms[0]);
  Sink sink{Sink::Kind::kEvery, step.body[0]};
  for (size_t i = 0; i < domain.values().size(); ++i) {
    if (!bind_item(step, domain, i) || !solve_nested(sink)) return false;
  }
  return domain.is_collection();
}

bool Machine::yield(Steps head_loops, Sink& sink) {
  if (head_loops.empty()) return yield_once(sink);
  const Descent descent(*this);
  const Step& loop = head_loops[0];
  const Value& collection = evaluate(loop.terms[0]);
  if (!collection.is_collection()) {
    throw EvaluationError(
        fmt::format("a head cannot iterate over {}", describe(collection.type())));
  }
  bool yielded = false;
  for (size_t i = 0; i < collection.values().size(); ++i) {
    yielded = (bind_item(loop, collection, i) && yield(head_loops.subspan(1), sink)) || yielded;
  }
  return yielded;
}

bool Machine::yield_once(Sink& sink) {
  const code::Body& body = sink.body;
  const bool is_rule = sink.is_rule();
  if (!is_rule && !body.value) return true;

  static const Value kTrue = Value::boolean(true);
  const Value& key = body.key ? evaluate(*body.key) : kUndefined;
  const Value& value = body.value ? evaluate(*body.value) : kTrue;
  sink.is_satisfied = body.stops_at_first;
  if (!value.is_defined() || (body.key && !key.is_defined())) {
    sink.yielded_undefined = true;
    return !is_rule;
  }
  if (sink.is_spoiled()) throw EvaluationError("this rule yields a value after an undefined one");

  builtins_.budget.spend(kStepsPerKeptValue);
  // Both may be compared with what other solutions yield.
  builtins_.spend_on(key);
  builtins_.spend_on(value);
  if (sink.kind == Sink::Kind::kRule || body.key) {
    if (sink.members.try_emplace(key, value).first->second != value) {
      throw EvaluationError(body.key ? "one key has two different values"
                                     : "this rule has two different values");
    }
  } else if (sink.kind == Sink::Kind::kFunction && !sink.result.is_defined()) {
    sink.result = value;
  } else {
    sink.values.push_back(value);
  }
  return true;
}

// Reports a step that failed, and forgets the operands that it noted.
void Machine::finish_report(const Step& step, bool held, size_t first_operand) {
  const auto first = operands_.begin() + static_cast<ptrdiff_t>(first_operand);
  if (!held) {
    trace_->on_failure({step.where.line, text_at(step.where), {first, operands_.end()}, stack_});
  }
  operands_.erase(first, operands_.end());
}

std::string_view Machine::text_at(Location where) const {
  return std::string_view(program_.text).substr(where.begin, where.end - where.begin);
}

}  // namespace verbatim::rego
