#include <cmath>
#include <functional>

#include "policy/rego/builtins/builtins.h"
#include "policy/rego/operators.h"

namespace verbatim::rego {
namespace {

using Integer = Number::Integer;

Value integer_value(Integer value) { return Value::number(Number::integer(value)); }

template <double (*kRound)(double)>
Value rounded(const Arguments& arguments, BuiltinContext&) {
  return Value::number(arguments.number(0).rounded(kRound));
}

template <Operator kOperator, int64_t kIdentity>
Value fold(const Arguments& arguments, BuiltinContext&) {
  Value total = Value::integer(kIdentity);
  for (const Value& item : arguments[0].values()) {
    if (!item.is(Value::Type::kNumber)) return {};
    total = apply(kOperator, total, item);
  }
  return total;
}

Value range(const Arguments& arguments, BuiltinContext&) {
  const Number first = arguments.number(0);
  const Number last = arguments.number(1);
  if (!first.is_whole() || !last.is_whole()) return {};
  if (!first.as_exact() || !last.as_exact()) refuse_big_number();
  const Number distance = (last - first).absolute();
  if (distance > Number::integer(kMaxValueBytes / sizeof(Value)))
    exceed_limit("the size of a range");
  const Number step = Number::integer(first < last ? 1 : -1);
  std::vector<Value> items = {arguments[0]};
  for (Number item = first; item != last; items.push_back(Value::number(item))) item = item + step;
  return Value::array(std::move(items));
}

template <typename Operation>
Value bitwise(const Arguments& arguments, BuiltinContext&) {
  const auto left = arguments.number(0).as_exact();
  const auto right = arguments.number(1).as_exact();
  return left && right ? integer_value(Operation()(*left, *right)) : Value();
}

Value negate(const Arguments& arguments, BuiltinContext&) {
  const auto value = arguments.number(0).as_exact();
  return value ? integer_value(~*value) : Value();
}

template <bool kLeft>
Value shift(const Arguments& arguments, BuiltinContext&) {
  constexpr Integer kWidest = 126;
  const auto value = arguments.number(0).as_exact();
  const auto distance = arguments.number(1).as_exact();
  if (!value || arguments.number(1).is_floating() || *distance < 0 || *distance > UINT32_MAX)
    return {};
  if (!kLeft) return integer_value(*value >> std::min(*distance, kWidest + 1));
  if (*distance > kWidest) refuse_big_number();
  return Value::number(Number::integer(*value) * Number::integer(Integer{1} << *distance));
}

constexpr Builtin kBuiltins[] = {
    {"abs", "n",
     [](const Arguments& a, BuiltinContext&) { return Value::number(a.number(0).absolute()); }},
    {"bits.and", "nn", bitwise<std::bit_and<>>},
    {.name = "bits.lsh", .parameters = "nn", .run = shift<true>, .may_abort = true},
    {"bits.negate", "n", negate},
    {"bits.or", "nn", bitwise<std::bit_or<>>},
    {"bits.rsh", "nn", shift<false>},
    {"bits.xor", "nn", bitwise<std::bit_xor<>>},
    {"ceil", "n", rounded<::ceil>},
    {"floor", "n", rounded<::floor>},
    {.name = "numbers.range", .parameters = "nn", .run = range, .cost = 4, .may_abort = true},
    {"product", "l", fold<Operator::kMultiply, 1>},
    {"round", "n", rounded<::round>},
    {"sum", "l", fold<Operator::kAdd, 0>},
};

}  // namespace

std::span<const Builtin> number_builtins() { return kBuiltins; }

}  // namespace verbatim::rego
