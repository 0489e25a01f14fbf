#include <algorithm>

#include "base/escape.h"
#include "policy/rego/builtins/builtins.h"
#include "policy/rego/compiler.h"

namespace verbatim::rego {
namespace {

using ast::Term;
using code::Expression;
using code::Index;
using code::kNone;
using code::Pattern;
using Kind = Expression::Kind;
using Fields = std::vector<std::string_view>;

constexpr size_t kMaxPrintArguments = 100;

Expression constant(Value value, Location where) {
  return {.is_plain = true, .where = where, .constant = std::move(value)};
}

Expression variable_at(Index index, Location where) {
  return {.kind = Kind::kVariable, .is_plain = true, .index = index, .where = where};
}

Value fold(const Term& term) {
  if (term.is_literal()) return term.value;
  if (term.is(Term::Kind::kObject)) {
    std::vector<Value::Member> members;
    for (size_t i = 0; i < term.parts.size(); i += 2) {
      members.emplace_back(fold(term.parts[i]), fold(term.parts[i + 1]));
    }
    return Value::object(std::move(members));
  }
  std::vector<Value> items;
  items.reserve(term.parts.size());
  for (const Term& part : term.parts) items.push_back(fold(part));
  return term.is(Term::Kind::kSet) ? Value::set(std::move(items)) : Value::array(std::move(items));
}

std::string with_dots(const Fields& fields) {
  std::string text;
  for (const std::string_view field : fields) text.append(".").append(field);
  return text;
}

bool are_plain(const std::vector<Expression>& parts) {
  return std::all_of(parts.begin(), parts.end(), [](const Expression& e) { return e.is_plain; });
}

}  // namespace

Expression error_at(Location where, std::string_view message) {
  return {.kind = Kind::kError, .where = where, .constant = Value::string(message)};
}

Expression unsupported_at(Location where, std::string_view feature) {
  return {.kind = Kind::kUnsupported, .where = where, .constant = Value::string(feature)};
}

Expression Compiler::make(Kind kind, const Term& term, std::span<const Term> parts) {
  Expression result{
      .kind = kind, .op = term.op, .result = program_.result_count++, .where = term.where};
  result.parts.reserve(parts.size());
  for (const Term& part : parts) result.parts.push_back(expression(part));
  return result;
}

Expression Compiler::expression(const Term& term) {
  budget_.spend(1 + scopes_.depth());
  if (term.is_constant) return constant(fold(term), term.where);
  switch (term.kind) {
    case Term::Kind::kVariable:
    case Term::Kind::kField:
    case Term::Kind::kIndex:
      return reference(term);
    case Term::Kind::kCall:
      return call(term, term.parts.size() - 1);
    case Term::Kind::kNegative:
      return negative(term);
    case Term::Kind::kBinary:
      return make(Kind::kBinary, term, term.parts);
    case Term::Kind::kMembership:
      return make(Kind::kMembership, term, term.parts);
    default:
      return collection(term);
  }
}

Expression Compiler::collection(const Term& term) {
  if (!term.query) {
    const Kind kind = term.is(Term::Kind::kArray) ? Kind::kArray
                      : term.is(Term::Kind::kSet) ? Kind::kSet
                                                  : Kind::kObject;
    return make(kind, term, term.parts);
  }
  const bool keyed = term.is(Term::Kind::kObjectComprehension);
  Expression result = make(keyed                                    ? Kind::kObjectComprehension
                           : term.is(Term::Kind::kSetComprehension) ? Kind::kSetComprehension
                                                                    : Kind::kArrayComprehension,
                           term);
  result.body.push_back(
      body(term.query.get(), keyed ? &term.parts[0] : nullptr, &term.parts.back()));
  return result;
}

Expression Compiler::negative(const Term& term) {
  const Term& operand = term.parts[0];
  if (!operand.value.is(Value::Type::kNumber) || operand.name.starts_with('-')) {
    return error_at(term.where, "regorus takes a leading minus only before a number");
  }
  return constant(apply(Operator::kSubtract, Value::integer(0), operand.value), term.where);
}

// regorus looks up a quoted key by its text as written: `a["\n"]` asks for a backslash and an n.
Expression Compiler::reference(const Term& term) {
  Fields fields;
  const Term* base = &term;
  for (; !looping_.contains(base); base = &base->parts[0]) {
    const bool quoted = base->is(Term::Kind::kIndex) && base->parts[1].is(Term::Kind::kString);
    if (!quoted && !base->is(Term::Kind::kField)) break;
    fields.insert(fields.begin(), quoted ? base->parts[1].name : base->name);
  }

  const auto loop = looping_.find(base);
  Expression result = loop != looping_.end()            ? variable_at(loop->second, base->where)
                      : base->is(Term::Kind::kVariable) ? named(*base, fields)
                      : base->is(Term::Kind::kIndex)    ? indexed(*base, fields)
                                                        : expression(*base);
  for (const std::string_view field : fields) {
    Expression outer{.kind = Kind::kField, .is_plain = result.is_plain, .where = term.where};
    outer.constant = Value::string(field);
    if (result.kind == Kind::kRule || (result.kind == Kind::kField && result.index != kNone)) {
      outer.index = program_.rule_field_count++;
    }
    outer.parts.push_back(std::move(result));
    result = std::move(outer);
  }
  result.where = term.where;
  return result;
}

Index Compiler::longest_group(std::string name, const Fields& fields) const {
  Index group = kNone;
  for (size_t used = 0;; name.append(".").append(fields[used++])) {
    const auto found = program_.group_named.find(name);
    if (found != program_.group_named.end()) group = found->second;
    if (used == fields.size()) return group;
  }
}

// Clears `fields` if the result covers them.
Expression Compiler::named(const Term& variable, Fields& fields) {
  if (const auto local = scopes_.read(variable.name)) {
    return *local == Scopes::kWithoutValue ? constant({}, variable.where)
                                           : variable_at(*local, variable.where);
  }
  if (variable.name == "input") {
    return {.kind = Kind::kInput, .is_plain = true, .where = variable.where};
  }
  if (variable.name == "data") return data(variable, std::exchange(fields, {}));

  const std::string name = names_.qualified(variable.name);
  if (program_.group_named.contains(name)) {
    Expression result = make(Kind::kRule, variable);
    result.index = longest_group(name, fields);
    result.constant = Value::string(variable.name);
    return result;
  }
  const Term* path = names_.imported(variable.name);
  if (path == nullptr) return error_at(variable.where, quote(variable.name) + " has no value here");
  if (root_of(*path).name != "data" && root_of(*path).name != "input") {
    return unsupported_at(variable.where, "a `future` or `rego` import as a value");
  }
  return expression(*path);
}

Expression Compiler::data(const Term& variable, const Fields& fields) {
  Expression result = make(Kind::kData, variable);
  result.index = longest_group("data", fields);
  std::vector<Value> path;
  for (const std::string_view field : fields) path.push_back(Value::string(field));
  if (path.empty() || path[0] == program_.package[0] || result.index != kNone) {
    program_.observes_itself = true;
  }
  result.constant = Value::array(std::move(path));
  return result;
}

Expression Compiler::indexed(const Term& term, const Fields& fields) {
  const bool below_data = root_of(term).is(Term::Kind::kVariable) && root_of(term).name == "data";
  Expression result = make(below_data ? Kind::kDataIndex : Kind::kIndex, term, term.parts);
  if (!below_data) {
    result.is_plain = are_plain(result.parts);
    return result;
  }
  const std::string before = dotted_name(term.parts[0]) + ".";
  const std::string package = program_.package_name + ".";
  if (before.starts_with(package) || package.starts_with(before)) {
    program_.observes_itself = true;
    result.constant = Value::array({Value::string(before), Value::string(with_dots(fields))});
  }
  return result;
}

// A name that has only a default can be called too, with any arguments.
Index Compiler::function_named(const std::string& name) {
  if (const auto known = function_named_.find(name); known != function_named_.end()) {
    return known->second;
  }
  code::Function function{.name = name};
  const auto defined =
      function_definitions_.find(name.starts_with("data.") ? name : names_.qualified(name));
  if (defined != function_definitions_.end()) function.definitions = defined->second;
  for (const std::string& full_name : {name, names_.qualified(name)}) {
    const auto group = program_.group_named.find(full_name);
    if (function.defaults.empty() && group != program_.group_named.end()) {
      function.defaults = program_.groups[group->second].defaults;
    }
  }
  if (function.definitions.empty() && function.defaults.empty()) {
    return function_named_[name] = kNone;
  }
  program_.functions.push_back(std::move(function));
  return function_named_[name] = static_cast<Index>(program_.functions.size() - 1);
}

Expression Compiler::call(const Term& term, size_t argument_count) {
  const std::string name = dotted_name(term.parts[0]);
  // regorus plans this name as a loop, though the agent lacks the builtin.
  if (name == "walk") return unsupported_at(term.where, "the builtin walk");

  Expression result = make(Kind::kCall, term, std::span(term.parts).subspan(1, argument_count));
  result.index = function_named(name);
  if (result.index != kNone) return result;

  result.builtin = find_builtin(name);
  if (result.builtin != nullptr) {
    result.kind = Kind::kBuiltin;
  } else if (name == "print" && argument_count <= kMaxPrintArguments) {
    result.kind = Kind::kPrint;
  } else {
    result.kind = Kind::kError;
    result.constant = Value::string(name == "print" ? "print takes at most 100 arguments"
                                                    : "the agent has no function " + quote(name));
  }
  return result;
}

Pattern Compiler::bind(const Term& variable) {
  if (variable.is_wildcard()) return {};
  if (scopes_.would_shadow_next_round(variable.name)) {
    return {.kind = Pattern::Kind::kEqual,
            .terms = {unsupported_at(variable.where, "shadowing a name that the same loop read")}};
  }
  scopes_.bind(variable.name, program_.variable_count);
  return {.kind = Pattern::Kind::kBind, .variable = program_.variable_count++};
}

// Makes the matched value stand for a looping reference.
Pattern Compiler::hold(const Term& reference) {
  looping_[&reference] = program_.variable_count;
  return {.kind = Pattern::Kind::kBind, .variable = program_.variable_count++};
}

Pattern Compiler::pattern(const PatternPlan& plan) {
  Pattern result;
  switch (plan.kind) {
    case PatternPlan::Kind::kBind:
    case PatternPlan::Kind::kIgnore:
      return bind(*plan.term);
    case PatternPlan::Kind::kEqual:
      result.kind = Pattern::Kind::kEqual;
      result.terms.push_back(expression(*plan.term));
      return result;
    default:
      result.kind =
          plan.term->is(Term::Kind::kArray) ? Pattern::Kind::kArray : Pattern::Kind::kObject;
      for (size_t i = 0; i < plan.parts.size(); ++i) {
        if (!plan.keys.empty()) result.terms.push_back(expression(*plan.keys[i]));
        result.parts.push_back(pattern(plan.parts[i]));
      }
      return result;
  }
}

}  // namespace verbatim::rego
