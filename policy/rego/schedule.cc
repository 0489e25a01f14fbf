// Finds what each statement defines and needs, in two passes over a query: first which variables
// are the query's own, then how each statement uses them. statement_order.cc does the sorting.

#include "policy/rego/schedule.h"

#include <map>

#include "base/escape.h"
#include "policy/rego/statement_order.h"

namespace verbatim::rego {
namespace {

using ast::Query;
using ast::Statement;
using ast::Term;
using Kind = Term::Kind;

// Calls `visit` on a term, and on its parts where that returns true. It does not enter
// comprehensions or the name of a called function.
template <typename Visit>
void walk(const Term& term, const Visit& visit) {
  if (term.is_constant || !visit(term) || term.query) return;
  for (size_t i = term.is(Kind::kCall) ? 1 : 0; i < term.parts.size(); ++i) {
    walk(term.parts[i], visit);
  }
}

// The variables that matching `term` against a value could bind.
template <typename Visit>
void for_pattern_variables(const Term& term, const Visit& visit) {
  walk(term, [&](const Term& part) {
    if (part.is(Kind::kVariable)) visit(part);
    return part.is_pattern_shaped();
  });
}

bool is_special(std::string_view name) { return name == "_" || name == "input" || name == "data"; }

struct Module {
  const Names& names;
  Budget& budget;
  Schedule schedule;
};

// The variables of one query, or of the head or the `every` around one.
class Scope {
 public:
  Scope(Module& module, const Scope* parent) : module_(module), parent_(parent) {}

  void add_parameter(const Term& parameter) {
    walk(parameter, [this](const Term& part) {
      if (part.is(Kind::kVariable)) implicit_.insert(part.name);
      return true;
    });
  }

  // Schedules a query in a scope inside this one. Returns the outer names that it uses.
  NameSet schedule_query(const Query& query, std::span<const Term> outputs) const {
    Scope inner(module_, this);
    for (const Statement& statement : query) inner.classify(statement);
    for (const Term& output : outputs) inner.classify_term(output, false);
    for (const auto& [name, line] : inner.declared_) {
      inner.outer_.erase(name);
      inner.implicit_.erase(name);
    }

    std::vector<std::vector<Dependency>> dependencies;
    for (const Statement& statement : query) {
      inner.analyze(statement);
      if (inner.found_.empty()) inner.found_.emplace_back();
      dependencies.push_back(std::exchange(inner.found_, {}));
    }
    std::vector<const Statement*>& order = module_.schedule[&query];
    order.clear();
    for (const size_t i : order_statements(dependencies, module_.budget))
      order.push_back(&query[i]);
    return std::move(inner.outer_);
  }

  void schedule_comprehensions(const Term& term) const {
    walk(term, [this](const Term& part) {
      if (part.query) schedule_query(*part.query, part.parts);
      return true;
    });
  }

 private:
  bool owns(std::string_view name) const {
    return declared_.contains(name) || implicit_.contains(name);
  }

  // An enclosing query's declaration counts from its line on.
  bool is_outer(const Term& variable) const {
    for (const Scope* scope = parent_; scope != nullptr; scope = scope->parent_) {
      const auto declared = scope->declared_.find(variable.name);
      if (scope->implicit_.contains(variable.name) ||
          (declared != scope->declared_.end() && declared->second <= variable.where.line)) {
        return true;
      }
    }
    return module_.names.is_global(variable.name);
  }

  void classify_pattern(const Term& pattern, bool declares) {
    for_pattern_variables(pattern, [&](const Term& variable) {
      if (is_special(variable.name)) return;
      if (declares) {
        declared_[variable.name] = variable.where.line;
      } else {
        (is_outer(variable) ? outer_ : implicit_).insert(variable.name);
      }
    });
  }

  void classify_uses(const Term& term) {
    walk(term, [this](const Term& part) {
      if (part.is(Kind::kVariable) && !implicit_.contains(part.name) && is_outer(part)) {
        outer_.insert(part.name);
      }
      if (part.is(Kind::kIndex)) classify_pattern(part.parts[1], false);
      return true;
    });
  }

  void classify_term(const Term& term, bool declares) {
    if (term.is_assignment()) {
      classify_pattern(term.parts[0], term.is(Kind::kAssign));
      classify_pattern(term.parts[1], false);
    } else {
      classify_pattern(term, declares);
    }
    classify_uses(term);
  }

  void classify(const Statement& statement) {
    for (const Term& variable : statement.variables) {
      if (statement.kind == Statement::Kind::kSome) declared_[variable.name] = variable.where.line;
      if (statement.kind == Statement::Kind::kSomeIn) classify_term(variable, true);
    }
    const Term& term = statement.term;
    term.is_assignment() ? classify_term(term, false) : classify_uses(term);
    if (statement.kind == Statement::Kind::kHolds || statement.kind == Statement::Kind::kNot) {
      if (const Term* output = module_.names.output_argument(term)) classify_term(*output, false);
    }
  }

  void note_use(std::string_view name, Location where, NameSet& needs) {
    needs.insert(name);
    first_use_.try_emplace(name, where);
  }

  void require_unused_above(const Term& variable) const {
    const auto use = first_use_.find(variable.name);
    if (use != first_use_.end() && use->second.begin < variable.where.begin) {
      compile_error(use->second, quote(variable.name) + " is used above its definition");
    }
  }

  // Collects the variables that `term` needs, `outputs` aside. An index such as the `i` of `a[i]`
  // also defines its variable.
  void collect(const Term& term, const NameSet& outputs, NameSet& needs,
               std::vector<const Term*>& comprehensions) {
    walk(term, [&](const Term& part) {
      module_.budget.spend(1);
      if (part.query) comprehensions.push_back(&part);
      if (part.is(Kind::kVariable) && !is_special(part.name)) {
        if (!owns(part.name) && !outer_.contains(part.name)) {
          compile_error(part.where, "nothing defines " + quote(part.name));
        }
        if (owns(part.name) && !outputs.contains(part.name)) note_use(part.name, part.where, needs);
      }
      if (!part.is(Kind::kIndex)) return true;
      for_pattern_variables(part.parts[1], [&](const Term& key) {
        if (!owns(key.name)) return;
        module_.budget.spend(20);
        NameSet base_needs;
        collect(part.parts[0], outputs, base_needs, comprehensions);
        needs.insert(base_needs.begin(), base_needs.end());
        needs.insert(key.name);
        found_.push_back({key.name, std::move(base_needs)});
      });
      return true;
    });
  }

  NameSet needs_of(const Term& term, const NameSet& outputs = {}) {
    NameSet needs;
    std::vector<const Term*> comprehensions;
    collect(term, outputs, needs, comprehensions);
    for (const Term* comprehension : comprehensions) {
      for (const std::string_view name :
           schedule_query(*comprehension->query, comprehension->parts)) {
        if (owns(name)) {
          note_use(name, comprehension->where, needs);
        } else {
          outer_.insert(name);
        }
      }
    }
    return needs;
  }

  void define(std::string_view name, NameSet needs) {
    module_.budget.spend(20 * needs.size());
    found_.push_back({name, std::move(needs)});
  }

  void analyze_flow(const Term& from, const Term& to, bool declares) {
    const NameSet needs = needs_of(from);
    bool defines = false;
    for_pattern_variables(to, [&](const Term& variable) {
      if (!owns(variable.name)) return;
      if (declares && declared_.contains(variable.name)) require_unused_above(variable);
      NameSet others = needs;
      others.erase(variable.name);
      define(variable.name, std::move(others));
      defines = true;
    });
    if (!defines) define("", needs);
  }

  void analyze_assignment(const Term& left, const Term& right, bool declares) {
    if (!left.is(Kind::kArray) || !right.is(Kind::kArray)) {
      analyze_flow(right, left, declares);
      analyze_flow(left, right, false);
      return;
    }
    if (left.parts.size() != right.parts.size()) {
      compile_error(right.where, "the two arrays have different lengths");
    }
    for (size_t i = 0; i < left.parts.size(); ++i) {
      analyze_assignment(left.parts[i], right.parts[i], declares);
    }
  }

  void analyze_some_in(const Statement& statement) {
    const NameSet collection_needs = needs_of(statement.term);
    std::vector<const Term*> compared;
    for (const Term& pattern : statement.variables) {
      walk(pattern, [&](const Term& part) {
        if (part.is(Kind::kVariable) && part.name != "input" && declared_.contains(part.name)) {
          define(part.name, collection_needs);
          first_use_.try_emplace(part.name, part.where);
        } else if (!part.is_pattern_shaped()) {
          compared.push_back(&part);
        }
        return part.is_pattern_shaped();
      });
    }
    NameSet needs;
    const size_t defined = found_.size();
    for (const Term* term : compared) needs.merge(needs_of(*term));
    if (found_.size() > defined) compile_error(statement.where, "a variable index in a pattern");
    define("", std::move(needs));
  }

  void analyze_call_with_output(const Term& call, const Term& output) {
    NameSet outputs;
    for_pattern_variables(output, [&](const Term& variable) {
      if (!is_special(variable.name) && !is_outer(variable)) outputs.insert(variable.name);
    });
    implicit_.insert(outputs.begin(), outputs.end());
    const NameSet needs = needs_of(call, outputs);
    if (outputs.empty()) define("", needs);
    for (const std::string_view name : outputs) define(name, needs);
  }

  void analyze(const Statement& statement) {
    const Term& term = statement.term;
    const Term* output =
        statement.kind == Statement::Kind::kHolds ? module_.names.output_argument(term) : nullptr;
    if (statement.kind == Statement::Kind::kSome) {
      for (const Term& variable : statement.variables) require_unused_above(variable);
    } else if (statement.kind == Statement::Kind::kSomeIn) {
      analyze_some_in(statement);
    } else if (output != nullptr) {
      analyze_call_with_output(term, *output);
    } else if (term.is_assignment()) {
      analyze_assignment(term.parts[0], term.parts[1], term.is(Kind::kAssign));
    } else {
      define("", needs_of(term));
    }
    if (statement.kind != Statement::Kind::kEvery) return;
    // What the body uses does not delay the `every`: regorus looks only at its domain.
    Scope every(module_, this);
    for (const Term& variable : statement.variables) {
      every.declared_[variable.name] = variable.where.line;
    }
    every.schedule_query(statement.body, {});
  }

  Module& module_;
  const Scope* parent_;
  std::map<std::string_view, uint32_t> declared_;  // By := or `some`, with the last such line.
  NameSet implicit_;                               // By =, as an index, or as a parameter.
  NameSet outer_;
  std::map<std::string_view, Location> first_use_;
  std::vector<Dependency> found_;  // For the statement in hand.
};

}  // namespace

Schedule schedule(const ast::Module& module, const Names& names, Budget& budget) {
  Module shared{names, budget};
  for (const ast::Rule& rule : module.rules) {
    Scope head(shared, nullptr);
    if (rule.kind == ast::Rule::Kind::kFunction) {
      for (const Term& parameter : rule.parameters) head.add_parameter(parameter);
    }
    const std::span<const Term> outputs(rule.value ? &*rule.value : nullptr, rule.value ? 1 : 0);
    for (const ast::Alternative& alternative : rule.alternatives) {
      head.schedule_query(alternative.query, outputs);
    }
    if (rule.alternatives.empty() && rule.value && rule.kind != ast::Rule::Kind::kSet) {
      head.schedule_comprehensions(*rule.value);
    }
  }
  return std::move(shared.schedule);
}

}  // namespace verbatim::rego
