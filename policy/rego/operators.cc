#include "policy/rego/operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "policy/rego/evaluation_error.h"

namespace verbatim::rego {
namespace {

using Type = Value::Type;

void require_both(Type type, const Value& left, const Value& right) {
  if (left.is(type) && right.is(type)) return;
  throw EvaluationError(fmt::format("this operator needs {} on each side, not {} and {}",
                                    describe(type), describe(left.type()), describe(right.type())));
}

Value combine_sets(Operator op, const Value& left, const Value& right) {
  require_both(Type::kSet, left, right);
  std::vector<Value> items;
  const auto out = std::back_inserter(items);
  const auto first = left.values();
  const auto second = right.values();
  if (op == Operator::kUnion) {
    std::set_union(first.begin(), first.end(), second.begin(), second.end(), out);
  } else if (op == Operator::kIntersection) {
    std::set_intersection(first.begin(), first.end(), second.begin(), second.end(), out);
  } else {
    std::set_difference(first.begin(), first.end(), second.begin(), second.end(), out);
  }
  return Value::set(std::move(items));
}

Value calculate(Operator op, const Value& left, const Value& right) {
  require_both(Type::kNumber, left, right);
  const Number first = left.as_number();
  const Number second = right.as_number();
  if (op == Operator::kAdd) return Value::number(first + second);
  if (op == Operator::kSubtract) return Value::number(first - second);
  if (op == Operator::kMultiply) return Value::number(first * second);
  if (second == Number::integer(0)) return {};
  if (op == Operator::kDivide) return Value::number(first / second);
  if (!first.is_whole() || !second.is_whole()) throw EvaluationError("% needs whole numbers");
  return Value::number(first % second);
}

}  // namespace

Value apply(Operator op, const Value& left, const Value& right) {
  switch (op) {
    case Operator::kEqual:
      return Value::boolean(left == right);
    case Operator::kNotEqual:
      return Value::boolean(left != right);
    case Operator::kLess:
      return Value::boolean(left < right);
    case Operator::kLessOrEqual:
      return Value::boolean(left <= right);
    case Operator::kGreater:
      return Value::boolean(left > right);
    case Operator::kGreaterOrEqual:
      return Value::boolean(left >= right);
    case Operator::kUnion:
    case Operator::kIntersection:
      return combine_sets(op, left, right);
    default:
      const bool on_sets =
          op == Operator::kSubtract && (left.is(Type::kSet) || right.is(Type::kSet));
      return on_sets ? combine_sets(op, left, right) : calculate(op, left, right);
  }
}

}  // namespace verbatim::rego
