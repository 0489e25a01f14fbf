#include "policy/diagnosis/operand.h"

#include <algorithm>

#include "policy/rego/builtins/builtins.h"

namespace verbatim::diagnosis {
namespace {

using rego::Value;
using rego::code::Body;
using rego::code::Expression;
using rego::code::Pattern;
using rego::code::Step;
using Kind = Expression::Kind;

constexpr size_t kMaxSources = 8;
constexpr uint64_t kStepsPerTrace = 16;

// Calls the visitors with each outermost expression of a body, and with each variable it binds.
template <typename OnTerm, typename OnVariable>
struct BodyWalk {
  OnTerm on_term;
  OnVariable on_variable;

  void walk(const Pattern& pattern) const {
    if (pattern.kind == Pattern::Kind::kBind) on_variable(pattern.variable);
    for (const Expression& term : pattern.terms) on_term(term);
    for (const Pattern& part : pattern.parts) walk(part);
  }
  void walk(const Step& step) const {
    for (const Expression& term : step.terms) on_term(term);
    for (const Pattern& pattern : step.patterns) walk(pattern);
    for (const Body& body : step.body) walk(body);
  }
  void walk(const Body& body) const {
    for (const Step& step : body.steps) walk(step);
    for (const Step& step : body.head_loops) walk(step);
    if (body.key) on_term(*body.key);
    if (body.value) on_term(*body.value);
  }
};

template <typename Visitor>
void for_each_child(const Expression& expression, const Visitor& visitor) {
  for (const Expression& part : expression.parts) visitor(part);
  const auto ignore = [](rego::code::Index) {};
  for (const Body& body : expression.body) {
    BodyWalk<const Visitor&, decltype(ignore)>{visitor, ignore}.walk(body);
  }
}

bool is_reference(const Expression& expression) {
  const Kind kind = expression.kind;
  return kind == Kind::kVariable || kind == Kind::kInput || kind == Kind::kRule ||
         kind == Kind::kData || kind == Kind::kField || kind == Kind::kIndex ||
         kind == Kind::kDataIndex;
}

void add_sources(Operand& result, const Operand& from) {
  for (const PlacePointer& source : from.sources) {
    if (result.sources.size() < kMaxSources &&
        std::ranges::find(result.sources, source) == result.sources.end()) {
      result.sources.push_back(source);
    }
  }
}

PlacePointer first_source(const Operand& operand, bool in_input) {
  const auto found = std::ranges::find(operand.sources, in_input, &Place::is_input);
  return found == operand.sources.end() ? nullptr : *found;
}

}  // namespace

PlacePointer Operand::input_source() const { return first_source(*this, true); }
PlacePointer Operand::other_source() const { return first_source(*this, false); }

Tracer::Tracer(const rego::code::Program& program, rego::Stepper& stepper, const Value& input,
               const Value& data)
    : stepper_(stepper),
      input_(input),
      data_(std::make_shared<const Place>(
          Place{Place::Root::kData, nullptr, Value::string("data"), data})),
      variables_(program.variable_count) {}

void Tracer::bind(rego::code::Index variable, Operand operand) {
  stepper_.bind(variable, operand.value);
  variables_[variable] = std::move(operand);
}

void Tracer::forget_variables_of(const Body& body) {
  const auto ignore = [](const Expression&) {};
  const auto forget = [this](rego::code::Index variable) { variables_[variable].reset(); };
  BodyWalk<decltype(ignore), decltype(forget)>{ignore, forget}.walk(body);
}

bool Tracer::is_unknown(const Expression& expression) const {
  if (expression.kind == Kind::kVariable) {
    return variables_[expression.index] && variables_[expression.index]->is_unknown;
  }
  bool found = false;
  for_each_child(expression, [&](const Expression& child) { found = found || is_unknown(child); });
  return found;
}

bool Tracer::is_bound(const Expression& expression) const {
  if (expression.kind == Kind::kVariable) return variables_[expression.index].has_value();
  return expression.body.empty() &&
         std::ranges::all_of(expression.parts, [&](const auto& part) { return is_bound(part); });
}

Operand Tracer::part(const Operand& whole, const Value& key) const {
  if (whole.place) return Operand::at(part_of(whole.place, key));
  if (const PlacePointer place = input_.find(whole.value[key])) return Operand::at(place);
  return {whole.value[key], nullptr, whole.sources};
}

Operand Tracer::key(const Operand& whole, const Value& key) {
  if (whole.place) return Operand::at(part_of(whole.place, key, true));
  return {key, nullptr, whole.sources};
}

Operand Tracer::trace_reference(const Expression& expression) {
  switch (expression.kind) {
    case Kind::kVariable:
      return variables_[expression.index].value_or(Operand::unknown());
    case Kind::kInput:
      return Operand::at(input_.top());
    case Kind::kRule: {
      const Value value = stepper_.evaluate(expression);
      if (const PlacePointer place = input_.find(value)) return Operand::at(place);
      return Operand::at(std::make_shared<const Place>(
          Place{Place::Root::kRule, nullptr, expression.constant, value}));
    }
    case Kind::kData: {
      PlacePointer place = data_;
      for (const Value& name : expression.constant.values()) place = part_of(place, name);
      return {stepper_.evaluate(expression), place, {place}};
    }
    default:
      const Operand index = expression.kind == Kind::kField ? Operand{expression.constant}
                                                            : trace(expression.parts[1]);
      Operand result = part(trace(expression.parts[0]), index.value);
      result.value = stepper_.evaluate(expression);
      // Where a lookup fails, the key is as likely to be at fault as the collection.
      if (!result.value.is_defined()) add_sources(result, index);
      return result;
  }
}

// What a comprehension reads from outside itself.
void Tracer::add_free_sources(const Expression& expression, Operand& result) {
  if (is_reference(expression) && is_bound(expression)) {
    add_sources(result, trace(expression));
  } else {
    for_each_child(expression, [&](const Expression& child) { add_free_sources(child, result); });
  }
}

Operand Tracer::trace(const Expression& expression) {
  stepper_.spend(kStepsPerTrace);
  if (is_unknown(expression)) return Operand::unknown();
  if (is_reference(expression)) return trace_reference(expression);

  Operand result{stepper_.evaluate(expression)};
  if (!expression.body.empty()) {
    add_free_sources(expression, result);
    result.filter = &expression;
    return result;
  }
  const std::string_view builtin = expression.builtin != nullptr ? expression.builtin->name : "";
  for (const Expression& child : expression.parts) {
    Operand operand = trace(child);
    const bool is_first = &child == expression.parts.data();
    // A replacement that finds nothing does not depend on what it would have put there.
    if (builtin == "replace" && is_first && operand.value == result.value) return operand;
    if (builtin == "count") {
      result.counted = operand.value;
      result.filter = operand.filter;
    }
    add_sources(result, operand);
  }
  return result;
}

}  // namespace verbatim::diagnosis
