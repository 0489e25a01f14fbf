#include "policy/rego/outline.h"

#include "policy/rego/code.h"
#include "policy/rego/parser.h"

namespace verbatim::rego {
namespace {

const ast::Term* written_part(const ast::Term& whole, const Value& key) {
  if (whole.is(ast::Term::Kind::kArray) && key.is(Value::Type::kNumber)) {
    const auto position = static_cast<size_t>(key.as_number().as_int64().value_or(-1));
    return position < whole.parts.size() ? &whole.parts[position] : nullptr;
  }
  if (!whole.is(ast::Term::Kind::kObject)) return nullptr;
  // Of equal keys, the last counts.
  for (size_t end = whole.parts.size(); end >= 2; end -= 2) {
    const ast::Term& name = whole.parts[end - 2];
    if (name.is_literal() && name.value == key) return &whole.parts[end - 1];
  }
  return nullptr;
}

}  // namespace

Outline::Outline(Policy policy)
    : policy_(std::move(policy)), module_(Parser(text(), policy_.dialect()).module()) {}

std::string_view Outline::text() const { return policy_.program().text; }

const ast::Rule* Outline::rule_named(std::string_view name) const {
  for (const ast::Rule& rule : module_.rules) {
    if (ast::root_of(rule.head).name == name) return &rule;
  }
  return nullptr;
}

uint32_t Outline::line_of(std::span<const Value> path) const {
  const ast::Rule* rule = rule_named(path.front().as_string());
  if (rule == nullptr) return 0;
  const ast::Term* term = rule->value ? &*rule->value : &rule->head;
  for (const Value& key : path.subspan(1)) {
    const ast::Term* part = written_part(*term, key);
    if (part == nullptr) break;
    term = part;
  }
  return term->where.line;
}

}  // namespace verbatim::rego
