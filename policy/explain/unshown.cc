#include "policy/explain/unshown.h"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "base/escape.h"
#include "base/utf8.h"
#include "policy/policy_data.h"
#include "policy/regex/regex.h"
#include "policy/rego/value_json.h"

namespace verbatim::policy {
namespace {

using rego::ast::Term;

constexpr size_t kMaxNotes = 12;
constexpr size_t kMaxBytesShown = 300;

std::string start_of(std::string_view text) {
  size_t size = std::min(text.size(), kMaxBytesShown);
  while (size < text.size() && utf8::is_continuation(text[size])) ++size;
  return printable(text.substr(0, size)) + (size < text.size() ? " ..." : "");
}

bool is_print(const rego::ast::Statement& statement) {
  return statement.term.is(Term::Kind::kCall) && statement.term.parts[0].name == "print";
}

// The constants that `term` reads, such as `commands` or `policy_data.images`.
void add_constants(const rego::Outline& outline, const Term& term, std::set<std::string>& notes) {
  std::vector<std::string_view> keys;
  const Term* root = &term;
  for (; root->is(Term::Kind::kField); root = root->parts.data())
    keys.insert(keys.begin(), root->name);
  const rego::ast::Rule* rule =
      root->is(Term::Kind::kVariable) ? outline.rule_named(root->name) : nullptr;
  if (rule == nullptr || !rule->value || !rule->value->is_constant || !rule->alternatives.empty()) {
    for (const Term& part : root->parts) add_constants(outline, part, notes);
    return;
  }
  rego::Value value = constant_of(outline.policy(), root->name);
  for (const std::string_view key : keys) value = rego::Value(value[key]);
  if (!value.is_defined()) return;
  notes.insert(
      fmt::format("{} is {}", printable(dotted_name(term)), start_of(rego::to_json(value))));
}

}  // namespace

bool prints_at(const rego::Outline& outline, uint32_t line) {
  std::string_view rest = outline.text();
  for (; line > 1 && !rest.empty(); --line) {
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  }
  return rest.substr(0, rest.find('\n')).find("print") != rest.npos;
}

bool is_from_another_policy(const rego::Outline& outline, const Denial& denial) {
  // regorus starts each print with its file and line. Init-data's policy is named agent_policy.
  const auto place = regex::Regex::compile(R"(^(\S+):([0-9]+): )")->find_all(denial.words, 1);
  if (place.empty()) return false;
  uint32_t line = 0;
  std::from_chars(place[0][2].begin(), place[0][2].end(), line);
  return !prints_at(outline, line) || place[0][1] != "agent_policy";
}

std::vector<std::string> notes_on_unshown(const rego::Outline& outline, const Denial& denial) {
  std::vector<std::string> notes;
  if (!denial.words.empty()) notes.push_back("the guest says: " + start_of(denial.words));
  if (is_from_another_policy(outline, denial)) {
    notes.emplace_back("another policy than this one printed that, such as the guest image's own");
    return notes;
  }
  notes.emplace_back("the message holds no request, so no cause can be named");
  std::set<std::string> constants;
  for (const rego::ast::Rule& rule : outline.module().rules) {
    if (rule.head.name != denial.request.kind) continue;
    for (const rego::ast::Alternative& alternative : rule.alternatives) {
      std::vector<std::string_view> tests;
      for (const rego::ast::Statement& statement : alternative.query) {
        if (is_print(statement)) continue;
        tests.push_back(outline.text().substr(statement.where.begin,
                                              statement.where.end - statement.where.begin));
        add_constants(outline, statement.term, constants);
      }
      notes.push_back(fmt::format("the rule at line {} asks: {}", rule.head.where.line,
                                  start_of(fmt::format("{}", fmt::join(tests, "; ")))));
    }
  }
  notes.insert(notes.end(), constants.begin(), constants.end());
  if (notes.size() > kMaxNotes) {
    const size_t more = notes.size() - kMaxNotes;
    notes.resize(kMaxNotes);
    notes.push_back(fmt::format("and {} more rules and constants", more));
  }
  return notes;
}

}  // namespace verbatim::policy
