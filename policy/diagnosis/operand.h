#pragma once

#include <optional>
#include <vector>

#include "policy/diagnosis/place.h"
#include "policy/rego/stepper.h"

namespace verbatim::diagnosis {

// A value, with where it came from.
struct Operand {
  rego::Value value;
  PlacePointer place;                 // Where it is, unchanged. Null if it was computed.
  std::vector<PlacePointer> sources;  // What it was computed from, or else its place.
  // It depends on a statement that failed, so nothing can be said of it.
  bool is_unknown = false;
  rego::Value counted;                             // For count(x), x.
  const rego::code::Expression* filter = nullptr;  // The comprehension that made it.

  static Operand at(const PlacePointer& place) { return {place->value, place, {place}}; }
  static Operand unknown() { return {.is_unknown = true}; }

  // The first source in the input, and the first outside it. Either may be null.
  PlacePointer input_source() const;
  PlacePointer other_source() const;
};

// Evaluates expressions to Operands, and holds the variables.
class Tracer {
 public:
  Tracer(const rego::code::Program& program, rego::Stepper& stepper, const rego::Value& input,
         const rego::Value& data);

  Operand trace(const rego::code::Expression& expression);
  bool is_unknown(const rego::code::Expression& expression) const;
  // `whole[key]`.
  Operand part(const Operand& whole, const rego::Value& key) const;
  // The key of that part, as a value.
  static Operand key(const Operand& whole, const rego::Value& key);

  void bind(rego::code::Index variable, Operand operand);
  // A comprehension's own variables must not outlive it, or they would pass for outer ones.
  void forget_variables_of(const rego::code::Body& body);

 private:
  Operand trace_reference(const rego::code::Expression& expression);
  bool is_bound(const rego::code::Expression& expression) const;
  void add_free_sources(const rego::code::Expression& expression, Operand& result);

  rego::Stepper& stepper_;
  InputIndex input_;
  PlacePointer data_;
  std::vector<std::optional<Operand>> variables_;
};

}  // namespace verbatim::diagnosis
