#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "policy/rego/ast.h"
#include "policy/rego/code.h"
#include "policy/rego/plan.h"
#include "policy/rego/scopes.h"

namespace verbatim::rego {

// Turns a parsed module into code. What regorus would only trip over when it got there becomes an
// expression that fails, or refuses, when it is reached.
// compile_rules.cc has rules and statements, and compile_terms.cc terms and patterns.
class Compiler {
 public:
  // Throws PolicyError.
  Compiler(const ast::Module& module, code::Program& program);

 private:
  using Term = ast::Term;
  using Expression = code::Expression;

  void register_rule(const ast::Rule& rule, code::Index index);
  void check_default(const ast::Rule& rule, const code::Group& group) const;
  void define(const ast::Rule& rule, code::Definition& definition);
  code::Body body(const ast::Query* query, const Term* key, const Term* value);
  void add_loops(const Term& owner, Location where, std::vector<code::Step>& steps);
  void add_head_loops(const Term& output, std::vector<code::Step>& steps);
  code::Step visit(code::Step::Kind kind, Location where, Expression collection);
  void add_statement(const ast::Statement& statement, std::vector<code::Step>& steps);
  void add_declaration(const ast::Statement& statement, std::vector<code::Step>& steps);
  code::Step every(const ast::Statement& statement);
  code::Step test(const ast::Statement& statement);

  Expression make(Expression::Kind kind, const Term& term, std::span<const Term> parts = {});
  Expression expression(const Term& term);
  Expression reference(const Term& term);
  Expression named(const Term& variable, std::vector<std::string_view>& fields);
  Expression data(const Term& variable, const std::vector<std::string_view>& fields);
  Expression indexed(const Term& term, const std::vector<std::string_view>& fields);
  Expression collection(const Term& term);
  Expression negative(const Term& term);
  Expression call(const Term& term, size_t argument_count);
  code::Index function_named(const std::string& name);
  code::Index longest_group(std::string name, const std::vector<std::string_view>& fields) const;
  code::Pattern pattern(const PatternPlan& plan);
  code::Pattern bind(const Term& variable);
  code::Pattern hold(const Term& reference);

  const ast::Module& module_;
  code::Program& program_;
  Budget budget_{kMaxCompileSteps, "the work of compiling this policy"};
  Names names_;
  Schedule schedule_;
  Plan plan_;
  std::map<std::string, std::vector<code::Index>> function_definitions_;
  std::map<std::string, code::Index> function_named_;
  Scopes scopes_;
  // The references whose loops are under way, and the variable that has each one's value.
  std::unordered_map<const Term*, code::Index> looping_;
};

// An expression that fails with `message`, and one that cannot be decided because of `feature`.
code::Expression error_at(Location where, std::string_view message);
code::Expression unsupported_at(Location where, std::string_view feature);

}  // namespace verbatim::rego
