// Hardening only inserts text: one more condition into a few of genpolicy's rules, and the rules
// that those conditions call. None of these places is under a `not`, so nothing new is allowed.

#include "policy/harden/harden.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/harden/added_rules.h"
#include "policy/harden/known_rules.h"
#include "policy/harden/notes.h"
#include "policy/policy_data.h"

namespace verbatim::policy {
namespace {

using rego::Outline;
using rego::ast::Query;
using rego::ast::Rule;
using rego::ast::Statement;
using rego::ast::Term;

struct Edit {
  size_t begin;
  size_t end;
  std::string text;
};

std::string edited(std::string_view original, std::vector<Edit> edits) {
  std::ranges::sort(edits, {}, &Edit::begin);
  std::string text;
  size_t done = 0;
  for (const Edit& edit : edits) {
    if (edit.begin < done) continue;
    text.append(original.substr(done, edit.begin - done)).append(edit.text);
    done = edit.end;
  }
  return text.append(original.substr(done));
}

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

// For known rules that are not hardened.
std::string with_hardening(const Outline& stock, Hardening hardening) {
  std::vector<Edit> edits;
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
  edits.push_back({at, at,
                   added_rules(policy_data_of(stock.policy()), stock.policy().dialect(), hardening,
                               checks_exec)});
  return edited(stock.text(), std::move(edits));
}

// A guess at the policy before hardening, which proves nothing until hardening it gives this one.
std::optional<Outline> without_hardening(const Outline& outline) {
  const size_t end = data_rule_of(outline)->head.where.begin;
  size_t begin = end;
  std::vector<Edit> edits;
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

}  // namespace

RecognisedRules recognise(const Outline& outline) {
  RecognisedRules rules{rules_fingerprint(outline)};
  if (data_rule_of(outline) == nullptr) return rules;
  rules.name = name_of_rules(rules.fingerprint);
  const std::optional<Outline> stock = rules.name ? std::nullopt : without_hardening(outline);
  if (!stock || data_rule_of(*stock) == nullptr) return rules;
  const std::optional<std::string_view> name = name_of_rules(rules_fingerprint(*stock));
  if (!name) return rules;
  for (const Hardening hardening : {Hardening::kExact, Hardening::kRefuseTrimmed}) {
    const Outline expected{rego::Policy(with_hardening(*stock, hardening))};
    if (rules_fingerprint(expected) != rules.fingerprint) continue;
    rules.name = name;
    rules.hardening = hardening;
  }
  return rules;
}

Hardened harden(const Outline& outline, Hardening hardening) {
  const RecognisedRules rules = recognise(outline);
  if (!rules.name) {
    throw CannotDecide(
        "rules_unknown",
        fmt::format("these are not the rules of a known release, followed by policy_data (their "
                    "fingerprint is {}); generate the policy with a release's rules.rego",
                    rules.fingerprint));
  }
  if (rules.hardening >= hardening) return {std::string(outline.text())};
  const std::optional<Outline> stock = without_hardening(outline);
  Hardened hardened{with_hardening(stock ? *stock : outline, hardening),
                    notes_on(policy_data_of(outline.policy()), hardening)};
  // This text is about to be measured and trusted, so read it back first.
  const Outline result{rego::Policy(hardened.text, outline.policy().dialect())};
  if (recognise(result).hardening != hardening) {
    throw CannotDecide("layout_unsupported", "the rules' layout leaves no place for the new ones");
  }
  return hardened;
}

}  // namespace verbatim::policy
