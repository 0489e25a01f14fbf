#pragma once

#include <vector>

#include "policy/diagnosis/diagnosis.h"
#include "policy/diagnosis/operand.h"

namespace verbatim::diagnosis {

// What a statement asks of its operands.
enum class Relation {
  kEqual,
  kMatches,  // A pattern, then a text.
  kMember,   // An item, then a collection.
  kAbsent,   // `not` of one value.
  kOther,
};

// The distance of a condition that no input can meet. Any candidate without one is nearer.
inline constexpr double kOutOfReach = 100;

// What is wrong with the operands of a statement that failed; at least one mismatch.
std::vector<Mismatch> compare(const Tracer& tracer, const Statement& statement, Relation relation,
                              const std::vector<Operand>& operands);

// Whether two values are strings that are alike enough for one to be a slip for the other.
bool is_near(const rego::Value& found, const rego::Value& wanted);

// The scalars and empty collections in a value.
double size_of(const rego::Value& value);

}  // namespace verbatim::diagnosis
