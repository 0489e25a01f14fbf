// Hardening only inserts text: one more condition into a few of genpolicy's rules, and the rules
// that those conditions call. None of these places is under a `not`, so nothing new is allowed.

#include <fmt/core.h>

#include <algorithm>

#include "policy/harden/known_rules.h"
#include "policy/harden/rego_text.h"
#include "policy/harden/v1/v1.h"

namespace verbatim::policy::v1 {
namespace {

using rego::Outline;
using rego::ast::Query;
using rego::ast::Rule;
using rego::ast::Statement;
using rego::ast::Term;

std::string_view called_by(const Statement& statement) {
  return statement.term.is(Term::Kind::kCall) ? statement.term.parts[0].name : "";
}

bool declares(const Query& body, std::string_view variable) {
  return std::ranges::any_of(body, [&](const Statement& statement) {
    if (statement.term.is_assignment()) return statement.term.parts[0].name == variable;
    return !statement.variables.empty() && statement.variables.back().name == variable;
  });
}

// Empty for a body that reaches allow_env by itself.
std::string exec_condition(const Query& body) {
  for (const Statement& statement : body) {
    const std::string_view function = called_by(statement);
    if (function == "allow_exec" || function == "allow_interactive_exec") return "";
  }
  for (const std::string_view variable : {"p_container", "container"}) {
    if (declares(body, variable)) return fmt::format("verbatim_exec([{}])", variable);
  }
  return "verbatim_exec(policy_data.containers)";
}

}  // namespace

std::string with_rules(const Outline& stock, const std::function<std::string(bool)>& rules) {
  std::vector<TextEdit> edits;
  bool checks_exec = false;
  for (const Rule& rule : stock.module().rules) {
    if (rule.alternatives.empty()) continue;
    const Query& body = rule.alternatives[0].query;
    std::string condition;
    if (rule.head.name == "allow_env") condition = "verbatim_environment(p_process, i_process)";
    if (rule.head.name == kExecProcess) condition = exec_condition(body);
    if (condition.empty()) continue;
    checks_exec = checks_exec || rule.head.name == kExecProcess;
    // The last statement prints that the rule holds.
    const size_t at = body.back().where.begin;
    edits.push_back({at, at, condition + "\n    "});
  }
  // Trustee reads all that follows `policy_data := ` as JSON, so that stays last.
  const size_t at = data_rule_of(stock)->head.where.begin;
  edits.push_back({at, at, rules(checks_exec)});
  return edited(stock.text(), std::move(edits));
}

std::string with_hardening(const Outline& stock, Hardening hardening, const Manifest&) {
  return with_rules(stock, [&](bool checks_exec) {
    return added_rules(model::PolicyData(stock.policy()), stock.policy().dialect(), hardening,
                       checks_exec);
  });
}

std::optional<Outline> without_hardening(const Outline& outline) {
  const size_t end = data_rule_of(outline)->head.where.begin;
  size_t begin = end;
  std::vector<TextEdit> edits;
  for (const Rule& rule : outline.module().rules) {
    if (rule.head.name.starts_with(kAddedPrefix)) {
      begin = std::min<size_t>(begin, rule.head.where.begin);
    } else if (!rule.alternatives.empty()) {
      const Query& body = rule.alternatives[0].query;
      if (body.size() < 2 || !called_by(body.end()[-2]).starts_with(kAddedPrefix)) continue;
      edits.push_back({body.end()[-2].where.begin, body.back().where.begin});
    }
  }
  if (begin == end) return std::nullopt;
  edits.push_back({std::min(begin, outline.text().rfind(kAddedHeading, begin)), end});
  try {
    return Outline(rego::Policy(edited(outline.text(), std::move(edits))));
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

}  // namespace verbatim::policy::v1
