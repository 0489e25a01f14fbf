#include <algorithm>
#include <array>

#include "policy/rego/machine.h"
#include "policy/rego/value_json.h"

namespace verbatim::rego {
namespace {

using code::Expression;
using code::Pattern;
using Kind = Expression::Kind;
using Type = Value::Type;

const Value kTrue = Value::boolean(true);
const Value kFalse = Value::boolean(false);

const Value& truth(bool value) { return value ? kTrue : kFalse; }

[[noreturn, gnu::noinline]] void refuse_builtin(const Expression& call) {
  unsupported(call.where, "the builtin " + std::string(call.builtin->name));
}

}  // namespace

const Value& Machine::evaluate_and_note(const Expression& expression) {
  const Value& value = value_of(expression);
  if (expression.is_reported) operands_.push_back({text_at(expression.where), value});
  return value;
}

const Value& Machine::field(const Expression& expression) {
  builtins_.budget.spend(2 + expression.constant.as_string().size() / sizeof(Value));
  const bool is_of_rule = expression.index != code::kNone && !reports_failures_;
  if (is_of_rule && rule_fields_[expression.index] != nullptr)
    return *rule_fields_[expression.index];
  const Descent descent(*this);
  const Expression& base = expression.parts[0];
  const Value& value = evaluate(base)[expression.constant.as_string()];
  // A rule's value can grow until all its definitions have run.
  if (is_of_rule &&
      (base.kind == Kind::kRule ? root_values_[program_.groups[base.index].root].has_value()
                                : rule_fields_[base.index] != nullptr)) {
    rule_fields_[expression.index] = &value;
  }
  return value;
}

// The common kinds are apart from the rest, whose temporaries would slow every call.
const Value& Machine::compute(const Expression& expression) {
  const Descent descent(*this);
  builtins_.budget.spend(1);
  switch (expression.kind) {
    case Kind::kInput:
      return *input_;
    case Kind::kRule:
      return rule_value(expression);
    case Kind::kBinary:
    case Kind::kIdentical:
      return combine(expression);
    case Kind::kBuiltin:
      return call_builtin(expression);
    case Kind::kCall:
      return call(expression);
    default:
      return compute_rare(expression);
  }
}

[[gnu::noinline]] const Value& Machine::compute_rare(const Expression& expression) {
  const std::vector<Expression>& parts = expression.parts;
  switch (expression.kind) {
    case Kind::kData:
      return data_value(expression);
    case Kind::kIndex: {
      const Value& key = evaluate(parts[1]);
      builtins_.spend_on(key);
      return evaluate(parts[0])[key];
    }
    case Kind::kDataIndex:
      return index_data(expression);
    case Kind::kArray:
    case Kind::kSet:
    case Kind::kObject:
      return keep(expression, collect(expression));
    case Kind::kArrayComprehension:
    case Kind::kSetComprehension:
    case Kind::kObjectComprehension:
      return keep(expression, comprehend(expression));
    case Kind::kMembership:
      return truth(is_member(expression));
    case Kind::kPrint:
      print(expression);
      return kTrue;
    case Kind::kError:
      for (const Expression& part : parts) evaluate(part);
      throw EvaluationError(std::string(expression.constant.as_string()));
    default:
      unsupported(expression.where, expression.constant.as_string());
  }
}

// Below `data`, a key can name a rule, and a number also finds the key that spells it.
const Value& Machine::index_data(const Expression& expression) {
  const Value& key = evaluate(expression.parts[1]);
  builtins_.spend_on(key, Builtin::kByteByByte);
  if (expression.constant.is_defined() && key.is_defined()) {
    std::string name(expression.constant.values()[0].as_string());
    name += key.is(Type::kString) ? std::string(key.as_string()) : to_json(key);
    name += expression.constant.values()[1].as_string();
    const auto group = program_.group_named.find(name);
    if (group != program_.group_named.end()) run_group(group->second);
  }
  const Value& base = evaluate(expression.parts[0]);
  const Value& found = base[key];
  return found.is_defined() || !key.is(Type::kNumber) ? found : base[to_json(key)];
}

Value Machine::collect(const Expression& expression) {
  std::vector<Value> items;
  items.reserve(expression.parts.size());
  for (const Expression& part : expression.parts) {
    if (!items.emplace_back(evaluate(part)).is_defined()) return {};
  }
  builtins_.budget.spend(items.size());
  if (expression.kind == Kind::kArray) return Value::array(std::move(items));
  const bool is_set = expression.kind == Kind::kSet;
  for (size_t i = 0; i < items.size(); i += is_set ? 1 : 2) builtins_.spend_on(items[i]);
  if (is_set) return Value::set(std::move(items));
  std::vector<Value::Member> members;
  members.reserve(items.size() / 2);
  for (size_t i = 0; i < items.size(); i += 2) {
    members.emplace_back(std::move(items[i]), std::move(items[i + 1]));
  }
  return Value::object(std::move(members));
}

Value Machine::comprehend(const Expression& expression) {
  Sink sink{Sink::Kind::kComprehension, expression.body[0]};
  solve_nested(sink);
  if (expression.kind == Kind::kArrayComprehension) return Value::array(std::move(sink.values));
  if (expression.kind == Kind::kSetComprehension) return Value::set(std::move(sink.values));
  return Value::object({sink.members.begin(), sink.members.end()});
}

const Value& Machine::combine(const Expression& expression) {
  const Value& left = evaluate(expression.parts[0]);
  const Value& right = evaluate(expression.parts[1]);
  builtins_.spend_on(left);
  if (expression.kind == Kind::kIdentical) return truth(left == right);
  if (!left.is_defined() || !right.is_defined()) return kUndefined;
  if (expression.op == Operator::kEqual) return truth(left == right);
  builtins_.spend_on(right);
  return keep(expression, apply(expression.op, left, right));
}

// Never undefined, so `not input.missing in [1]` holds. With a key, undefined equals undefined.
bool Machine::is_member(const Expression& expression) {
  const std::vector<Expression>& parts = expression.parts;
  const Value& value = evaluate(parts[parts.size() - 2]);
  const Value& collection = evaluate(parts.back());
  builtins_.spend_on(value);
  if (parts.size() == 3) {
    if (!collection.is_collection() || collection.is(Type::kSet)) return false;
    const Value& key = evaluate(parts[0]);
    builtins_.spend_on(key);
    return collection[key] == value;
  }
  if (collection.is(Type::kSet)) return collection[value].is_defined();
  builtins_.spend_on(collection);
  const std::span<const Value> items = collection.values();
  return std::find(items.begin(), items.end(), value) != items.end();
}

// The agent turns off strict errors, so whatever is wrong with the arguments gives undefined.
const Value& Machine::call_builtin(const Expression& expression) {
  const Builtin& builtin = *expression.builtin;
  Arguments arguments;
  bool acceptable = expression.parts.size() == builtin.parameters.size();
  uint64_t weight = 0;
  size_t count = 0;
  for (const Expression& part : expression.parts) {
    const Value& argument = evaluate(part);
    acceptable = acceptable && builtin.accepts(count, argument);
    if (acceptable) arguments.values[count++] = &argument;
    weight += argument.weight() / sizeof(Value);
  }
  if (!acceptable) return kUndefined;
  if (builtin.run == nullptr) refuse_builtin(expression);
  builtins_.budget.spend(weight * builtin.cost);
  const Value& result = keep(expression, builtin.run(arguments, builtins_));
  builtins_.spend_on(result, builtin.cost);
  return result;
}

// regorus evaluates the arguments twice, so a print inside one appears twice.
void Machine::print(const Expression& expression) {
  builtins_.budget.spend(expression.parts.size());
  for (const Expression& part : expression.parts) {
    if (!part.is_plain) evaluate(part);
  }
  if (!trace_->on_print) return;
  std::string text;
  for (const Expression& part : expression.parts) {
    if (&part != expression.parts.data()) text += ' ';
    text += to_print_text(evaluate(part));
    builtins_.budget.spend(text.size() / 8);
  }
  trace_->on_print(expression.where.line, text);
}

// An object pattern ignores the keys that it does not name.
bool Machine::match_parts(const Pattern& pattern, const Value& value) {
  if (pattern.kind == Pattern::Kind::kEqual) {
    builtins_.spend_on(value);
    return evaluate(pattern.terms[0]) == value;
  }
  const bool by_key = pattern.kind == Pattern::Kind::kObject;
  if (by_key ? !value.is(Type::kObject)
             : !value.is(Type::kArray) || value.values().size() != pattern.parts.size()) {
    return false;
  }
  for (size_t i = 0; i < pattern.parts.size(); ++i) {
    const Value& key = by_key ? evaluate(pattern.terms[i]) : kUndefined;
    builtins_.spend_on(key);
    if (!match(pattern.parts[i], by_key ? value[key] : value.values()[i])) return false;
  }
  return true;
}

}  // namespace verbatim::rego
