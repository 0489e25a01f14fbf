#include <algorithm>

#include "base/escape.h"
#include "policy/rego/compiler.h"

namespace verbatim::rego {
namespace {

using ast::Rule;
using ast::Statement;
using ast::Term;
using code::Definition;
using code::Expression;
using code::Index;
using code::Step;
using Kind = Term::Kind;

// The keys along a package path or a rule's head.
void append_path(const Term& term, std::vector<Value>& path) {
  if (!term.is(Kind::kVariable)) append_path(term.parts[0], path);
  std::string_view key = term.name;
  if (term.is(Kind::kIndex)) {
    const Term& index = term.parts[1];
    if (!index.is(Kind::kString) || index.name != index.value.as_string()) {
      unsupported(index.where, "a key that is no plain string in the middle of a rule's head");
    }
    key = index.name;
  }
  // regorus would take it for two keys when it looks the rule up.
  if (key.find('.') != key.npos) unsupported(term.where, "a dot inside a key of a rule's name");
  path.push_back(Value::string(key));
}

bool is_valid_default(const Term& value) {
  if (value.is_constant || value.query) return true;
  if (value.is(Kind::kNegative)) return value.parts[0].value.is(Value::Type::kNumber);
  return (value.is_pattern_shaped() || value.is(Kind::kSet)) &&
         std::all_of(value.parts.begin(), value.parts.end(), is_valid_default);
}

Step test_of(Expression expression) {
  Step step{.where = expression.where};
  step.terms.push_back(std::move(expression));
  return step;
}

// Marks what explains a failure: the operands of an operation, or else the value itself.
void mark_reported(Expression& expression) {
  using enum Expression::Kind;
  const Expression::Kind kind = expression.kind;
  if (kind == kBinary || kind == kMembership || kind == kBuiltin || kind == kCall) {
    for (Expression& part : expression.parts) part.is_reported = true;
  } else {
    expression.is_reported = true;
  }
}

}  // namespace

Compiler::Compiler(const ast::Module& module, code::Program& program)
    : module_(module),
      program_(program),
      names_(module),
      schedule_(schedule(module, names_, budget_)),
      plan_(plan(module, names_, schedule_, budget_)) {
  program.package_name = names_.package();
  append_path(module.package, program.package);
  program.definitions.resize(module.rules.size());
  for (Index i = 0; i < module.rules.size(); ++i) register_rule(module.rules[i], i);
  for (Index i = 0; i < module.rules.size(); ++i) define(module.rules[i], program.definitions[i]);
}

void Compiler::check_default(const Rule& rule, const code::Group& group) const {
  const Term* key = rule.key();
  if (key != nullptr && !key->is(Kind::kString) && !key->value.is(Value::Type::kNumber) &&
      !key->value.is(Value::Type::kBoolean)) {
    compile_error(key->where, "a default's key must be a quoted string, a number or a boolean");
  }
  for (const Index index : group.defaults) {
    const Term* other = module_.rules[index].key();
    if ((key == nullptr) != (other == nullptr) || (key != nullptr && key->value == other->value)) {
      compile_error(rule.head.where, "this default conflicts with an earlier one");
    }
  }
}

// Files a rule under each beginning of its name: `a.b.c` under a, a.b and a.b.c.
void Compiler::register_rule(const Rule& rule, Index index) {
  Definition& definition = program_.definitions[index];
  definition.name = dotted_name(rule.head);
  definition.where = rule.head.where;
  definition.path = program_.package;
  const Term* key = rule.key();
  append_path(key != nullptr ? rule.head.parts[0] : rule.head, definition.path);
  definition.item_is_in_path = rule.kind == Rule::Kind::kSet && !rule.value;

  std::vector<Value> named_path = definition.path;
  if (key != nullptr && key->is(Kind::kString)) named_path.push_back(Value::string(key->name));
  if (named_path.size() > program_.package.size() + 1 && !definition.item_is_in_path) {
    program_.parents.emplace_back(named_path.begin(), named_path.end() - 1);
  }

  const bool is_default = rule.kind == Rule::Kind::kDefault;
  if (is_default) named_path = definition.path;
  if (is_default && key != nullptr && program_.keyed_default_line == 0) {
    program_.keyed_default_line = definition.where.line;
  }
  std::string name = program_.package_name;
  Index root = code::kNone;
  for (size_t i = program_.package.size(); i < named_path.size(); ++i) {
    name.append(".").append(named_path[i].as_string());
    budget_.spend(name.size());
    const auto next = static_cast<Index>(program_.groups.size());
    const Index number = program_.group_named.try_emplace(name, next).first->second;
    if (root == code::kNone) root = number;
    if (number == next) program_.groups.push_back({.root = root});
    code::Group& group = program_.groups[number];
    budget_.spend(group.defaults.size());
    if (is_default && i + 1 == named_path.size()) check_default(rule, group);
    (is_default ? group.defaults : group.definitions).push_back(index);
  }
  if (rule.kind == Rule::Kind::kFunction) function_definitions_[name].push_back(index);
}

void Compiler::define(const Rule& rule, Definition& definition) {
  definition.kind = rule.kind;
  definition.has_value = rule.value.has_value();
  const Term* key = rule.key();
  const Term* head_value = rule.value ? &*rule.value : nullptr;
  scopes_.open();
  if (rule.kind == Rule::Kind::kDefault) {
    // A default's parameters bind nothing, and its value never iterates.
    definition.parameters.resize(rule.parameters.size());
    definition.is_valid_default = is_valid_default(*rule.value);
    code::Body& only = definition.bodies.emplace_back();
    only.value = expression(*rule.value);
    if (key != nullptr) only.key = expression(*key);
    scopes_.close_to(0);
    return;
  }

  for (const Term& parameter : rule.parameters) {
    definition.parameters.push_back(pattern(plan_.patterns.at(&parameter)));
  }
  for (size_t i = 0; i < std::max<size_t>(rule.alternatives.size(), 1); ++i) {
    const ast::Alternative* choice = rule.alternatives.empty() ? nullptr : &rule.alternatives[i];
    const Term* value = i == 0 ? head_value : choice->value ? &*choice->value : nullptr;
    code::Body& added = definition.bodies.emplace_back(
        body(choice != nullptr ? &choice->query : nullptr, key, value));
    // regorus stops where every solution would yield the same, and wrongly so for `a[k] if ...`.
    added.stops_at_first =
        rule.kind != Rule::Kind::kFunction &&
        (value == nullptr || (value->is_literal() && (key == nullptr || key->is_literal())));
  }
  scopes_.close_to(0);
}

code::Body Compiler::body(const ast::Query* query, const Term* key, const Term* value) {
  code::Body result;
  const size_t depth = scopes_.depth();
  if (query != nullptr) {
    const auto order = schedule_.find(query);
    if (order == schedule_.end()) {
      result.steps.push_back(test_of(
          error_at(query->front().where, "regorus cannot run a comprehension in this position")));
      return result;
    }
    scopes_.open();
    for (const Statement* statement : order->second) add_statement(*statement, result.steps);
  }
  for (const Term* output : {key, value}) {
    if (output != nullptr) add_head_loops(*output, result.head_loops);
  }
  if (key != nullptr) result.key = expression(*key);
  if (value != nullptr) result.value = expression(*value);
  scopes_.close_to(depth);
  return result;
}

Step Compiler::visit(Step::Kind kind, Location where, Expression collection) {
  Step step{.kind = kind, .key = program_.result_count++, .where = where};
  collection.is_reported = true;
  step.terms.push_back(std::move(collection));
  step.patterns.resize(2);
  return step;
}

// In a head, regorus visits the values but binds no key.
void Compiler::add_head_loops(const Term& output, std::vector<Step>& steps) {
  for (const Plan::Loop& loop : plan_.loops.at(&output)) {
    const Term& reference = *loop.reference;
    steps.push_back(visit(Step::Kind::kHeadLoop, reference.where, expression(reference.parts[0])));
    steps.back().patterns[1] = hold(reference);
  }
}

void Compiler::add_loops(const Term& owner, Location where, std::vector<Step>& steps) {
  for (const Plan::Loop& loop : plan_.loops.at(&owner)) {
    const Term& base = loop.reference->parts[0];
    const Term& key = loop.reference->parts[1];
    Expression collection =
        names_.output_argument(base) == nullptr
            ? expression(base)
            : unsupported_at(where, "iterating over a call with an output argument");

    const auto local = key.is(Kind::kVariable) ? scopes_.peek(key.name) : std::nullopt;
    if (local && *local != Scopes::kWithoutValue) {
      // The key has a value after all, so the loop only requires that it is present.
      Expression item = make(Expression::Kind::kIndex, *loop.reference);
      item.is_reported = true;
      item.parts.push_back(std::move(collection));
      item.parts.push_back(expression(key));
      Step& step = steps.emplace_back(test_of(std::move(item)));
      step.kind = Step::Kind::kMatch;
      step.patterns.emplace_back();
      looping_.erase(loop.reference);
      continue;
    }
    Step step = visit(Step::Kind::kLoop, where, std::move(collection));
    scopes_.open(/*outlives_rounds=*/true);
    step.patterns[0] = pattern(loop.key);
    step.patterns[1] = hold(*loop.reference);
    steps.push_back(std::move(step));
  }
}

void Compiler::add_declaration(const Statement& statement, std::vector<Step>& steps) {
  for (const Term& variable : statement.variables) {
    if (scopes_.is_in_innermost(variable.name)) {
      steps.push_back(
          test_of(error_at(variable.where, quote(variable.name) + " is declared twice")));
    } else if (scopes_.outlives_rounds()) {
      steps.push_back(
          test_of(unsupported_at(variable.where, "`some x` after a loop such as a[_]")));
    } else if (!variable.is_wildcard() && !scopes_.peek(variable.name)) {
      scopes_.bind(variable.name, Scopes::kWithoutValue);
    }
  }
}

Step Compiler::every(const Statement& statement) {
  Step step = visit(Step::Kind::kEvery, statement.where, expression(statement.term));
  const size_t depth = scopes_.depth();
  scopes_.open();
  step.patterns[1] = bind(statement.variables.back());
  if (statement.variables.size() == 2) step.patterns[0] = bind(statement.variables[0]);
  step.body.push_back(body(&statement.body, nullptr, nullptr));
  scopes_.close_to(depth);
  return step;
}

Step Compiler::test(const Statement& statement) {
  const Term& term = statement.term;
  const Term* output = names_.output_argument(term);
  Step step{.is_negated = statement.kind == Statement::Kind::kNot, .where = statement.where};
  if (term.is_assignment() && plan_.matches.at(&term).empty()) {
    // Nothing is bound, so this is `==`, which `_ = _` passes.
    step.terms.push_back(term.parts[0].is_wildcard()
                             ? Expression{.constant = Value::boolean(true)}
                             : make(Expression::Kind::kBinary, term, term.parts));
  } else if (term.is_assignment()) {
    step.kind = Step::Kind::kMatch;
    for (const MatchPlan& match : plan_.matches.at(&term)) {
      if (step.is_negated && !match.pattern.variables().empty()) {
        return test_of(unsupported_at(statement.where, "binding a variable under `not`"));
      }
      step.terms.push_back(expression(*match.value));
      step.patterns.push_back(pattern(match.pattern));
    }
  } else if (output == nullptr) {
    step.terms.push_back(expression(term));
  } else if (step.is_negated) {
    Expression& same = step.terms.emplace_back(make(Expression::Kind::kIdentical, term));
    same.parts.push_back(call(term, term.parts.size() - 2));
    same.parts.push_back(expression(*output));
  } else {
    step.kind = Step::Kind::kMatch;
    step.terms.push_back(call(term, term.parts.size() - 2));
    step.patterns.push_back(pattern(plan_.patterns.at(output)));
  }
  for (Expression& part : step.terms) mark_reported(part);
  return step;
}

void Compiler::add_statement(const Statement& statement, std::vector<Step>& steps) {
  add_loops(statement.term, statement.where, steps);
  if (statement.kind == Statement::Kind::kSome) {
    add_declaration(statement, steps);
  } else if (statement.kind == Statement::Kind::kEvery) {
    steps.push_back(every(statement));
  } else if (statement.kind == Statement::Kind::kSomeIn) {
    Step step = visit(Step::Kind::kSomeIn, statement.where, expression(statement.term));
    scopes_.restore_after_each_round();
    size_t place = 2 - statement.variables.size();
    for (const Term& variable : statement.variables) {
      step.patterns[place++] = pattern(plan_.patterns.at(&variable));
    }
    steps.push_back(std::move(step));
  } else {
    steps.push_back(test(statement));
  }
}

}  // namespace verbatim::rego
