#pragma once

#include <functional>
#include <set>
#include <string_view>
#include <vector>

#include "policy/rego/ast.h"

namespace verbatim::rego {

// A term in the role of taking a value apart: in `[x, 1] = v`, x is bound and 1 compared.
struct PatternPlan {
  enum class Kind : uint8_t { kBind, kIgnore, kEqual, kArray, kObject };

  Kind kind;
  const ast::Term* term;
  std::vector<PatternPlan> parts;
  std::vector<const ast::Term*> keys;  // Of an object's parts: literals in order, then the rest.

  // Whether it holds a variable to bind or a wildcard.
  bool is_open() const;
  std::vector<const ast::Term*> variables() const;
};

// One half of an assignment: evaluate `value`, and match it against `pattern`.
struct MatchPlan {
  const ast::Term* value;
  PatternPlan pattern;
};

// Whether a name is still without a value.
using IsUnbound = std::function<bool(std::string_view)>;

// `bound` gains the names that the pattern binds; a name already in it is compared.
PatternPlan plan_pattern(const ast::Term& term, const IsUnbound& is_unbound,
                         std::set<std::string_view>& bound);
PatternPlan plan_pattern(const ast::Term& term, const IsUnbound& is_unbound);

// The matches that `left = right` takes, in order; none if there is nothing to bind. These
// functions throw PolicyError for literals whose shapes cannot agree.
std::vector<MatchPlan> plan_unification(const ast::Term& left, const ast::Term& right,
                                        const IsUnbound& is_unbound);
void require_matchable(const PatternPlan& pattern, const ast::Term& value);
// For `some pattern in collection`.
void require_matchable_item(const PatternPlan& pattern, const ast::Term& collection);

}  // namespace verbatim::rego
