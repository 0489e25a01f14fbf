#include "policy/rego/plan.h"

#include <algorithm>

#include "base/escape.h"

namespace verbatim::rego {
namespace {

using ast::Statement;
using ast::Term;
using Kind = Term::Kind;

struct Module {
  const Names& names;
  const Schedule& schedule;
  Budget& budget;
  Plan plan;
};

[[noreturn]] void refuse_redeclaration(const Term& variable) {
  compile_error(variable.where, quote(variable.name) + " is already defined");
}

// The items of an array or set, or the values of an object.
template <typename Test>
bool any_element(const Term& term, const Test& test) {
  if (!term.is_pattern_shaped() && !term.is(Kind::kSet)) return false;
  const size_t stride = term.is(Kind::kObject) ? 2 : 1;
  for (size_t i = stride - 1; i < term.parts.size(); i += stride) {
    if (test(term.parts[i])) return true;
  }
  return false;
}

// Follows one body, statement by statement. A copy follows a body that starts from here.
class Planner {
 public:
  explicit Planner(Module& module) : module_(module) {}

  void add_parameter(const Term& parameter) {
    bind(declare(parameter, [](std::string_view) { return true; }));
  }

  void follow(const ast::Query& query) {
    if (const auto order = module_.schedule.find(&query); order != module_.schedule.end()) {
      for (const Statement* statement : order->second) follow(*statement);
    } else {
      for (const Statement& statement : query) follow(statement);
    }
  }

  void follow_output(const Term& term) const {
    std::vector<Plan::Loop> loops;
    if (!term.is_constant) copy().find_loops(term, loops);
    module_.plan.loops[&term] = std::move(loops);
  }

  Planner copy() const {
    module_.budget.spend(4 * states_.size());
    return *this;
  }

 private:
  enum class State { kDeclared, kBoundOutside, kBoundHere };

  Planner nested() const {
    Planner inner = copy();
    for (auto& [name, state] : inner.states_) {
      if (state == State::kBoundHere) state = State::kBoundOutside;
    }
    return inner;
  }

  bool is_global(std::string_view name) const {
    return name == "input" || name == "data" || module_.names.is_global(name);
  }

  bool is_unbound(std::string_view name) const {
    const auto found = states_.find(name);
    return found == states_.end() ? !is_global(name) : found->second == State::kDeclared;
  }

  IsUnbound unbound() const {
    return [this](std::string_view name) { return is_unbound(name); };
  }

  void bind(const PatternPlan& pattern) {
    for (const Term* variable : pattern.variables()) states_[variable->name] = State::kBoundHere;
  }

  // Plans a pattern all of whose variables must be new.
  const PatternPlan& declare(const Term& term, const IsUnbound& may_bind) const {
    std::set<std::string_view> bound;
    PatternPlan pattern = plan_pattern(term, may_bind, bound);
    require_new(term, bound);
    return module_.plan.patterns.insert_or_assign(&term, std::move(pattern)).first->second;
  }

  void require_new(const Term& term, const std::set<std::string_view>& bound) const {
    if (term.is(Kind::kVariable) && !term.is_wildcard() && term.name != "input" &&
        term.name != "data" && !bound.contains(term.name) && !is_unbound(term.name)) {
      refuse_redeclaration(term);
    }
    any_element(term, [&](const Term& element) { return require_new(element, bound), false; });
  }

  bool makes_loop(const Term& key) const {
    if (key.is(Kind::kVariable)) {
      return key.is_wildcard() || (!is_global(key.name) && is_unbound(key.name));
    }
    return any_element(key, [this](const Term& element) { return makes_loop(element); });
  }

  std::vector<MatchPlan> plan_declaration(const Term& left, const Term& right) const {
    PatternPlan pattern = plan_pattern(left, [](std::string_view) { return true; });
    if (!pattern.is_open()) compile_error(left.where, ":= needs a variable on its left");
    for (const Term* variable : pattern.variables()) {
      const auto found = states_.find(variable->name);
      if (found != states_.end() && found->second == State::kBoundHere) {
        refuse_redeclaration(*variable);
      }
    }
    require_matchable(pattern, right);
    return {{&right, std::move(pattern)}};
  }

  void find_loops(const Term& term, std::vector<Plan::Loop>& loops) {
    module_.budget.spend(1);
    if (term.is_constant) return;
    if (term.query) {
      Planner inner = nested();
      inner.follow(*term.query);
      for (const Term& output : term.parts) inner.follow_output(output);
      return;
    }
    if (term.is_assignment()) {
      std::vector<MatchPlan> matches =
          term.is(Kind::kAssign) ? plan_declaration(term.parts[0], term.parts[1])
                                 : plan_unification(term.parts[0], term.parts[1], unbound());
      for (const MatchPlan& match : matches) bind(match.pattern);
      module_.plan.matches[&term] = std::move(matches);
    }
    for (const Term& part : term.parts) find_loops(part, loops);

    if (term.is(Kind::kCall) && term.parts.size() > 1) {
      PatternPlan last = plan_pattern(term.parts.back(), unbound());
      bind(last);
      module_.plan.patterns.insert_or_assign(&term.parts.back(), std::move(last));
    } else if (term.is(Kind::kIndex) && makes_loop(term.parts[1])) {
      loops.push_back({&term, plan_pattern(term.parts[1], unbound())});
      bind(loops.back().key);
    }
  }

  void follow(const Statement& statement) {
    std::vector<Plan::Loop> loops;
    if (statement.kind == Statement::Kind::kSome) {
      for (const Term& variable : statement.variables) states_[variable.name] = State::kDeclared;
    } else if (statement.kind == Statement::Kind::kSomeIn) {
      // Key and value are planned apart, so `some x, x in` binds twice.
      for (const Term& variable : statement.variables) declare(variable, unbound());
      require_matchable_item(module_.plan.patterns.at(&statement.variables.back()), statement.term);
      for (const Term& variable : statement.variables) bind(module_.plan.patterns.at(&variable));
      for (const Term& variable : statement.variables) find_loops(variable, loops);
    }
    find_loops(statement.term, loops);
    if (statement.kind == Statement::Kind::kEvery) nested().follow(statement.body);
    module_.plan.loops[&statement.term] = std::move(loops);
  }

  Module& module_;
  std::map<std::string_view, State> states_;
};

}  // namespace

Plan plan(const ast::Module& module, const Names& names, const Schedule& schedule, Budget& budget) {
  Module shared{names, schedule, budget};
  for (const ast::Rule& rule : module.rules) {
    Planner head(shared);
    if (rule.kind == ast::Rule::Kind::kFunction) {
      for (const Term& parameter : rule.parameters) head.add_parameter(parameter);
    }
    // The head is planned after each body, and regorus keeps the last plan for all of them.
    const auto follow_head = [&rule](const Planner& planner) {
      if (const Term* key = rule.key()) planner.follow_output(*key);
      if (rule.value) planner.follow_output(*rule.value);
    };
    if (rule.alternatives.empty()) follow_head(head);
    for (const ast::Alternative& alternative : rule.alternatives) {
      Planner body = head.copy();
      body.follow(alternative.query);
      follow_head(body);
      if (alternative.value) body.follow_output(*alternative.value);
    }
  }
  return std::move(shared.plan);
}

}  // namespace verbatim::rego
