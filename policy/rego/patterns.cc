#include "policy/rego/patterns.h"

#include <algorithm>
#include <map>
#include <string>

#include "policy/rego/limits.h"
#include "policy/rego/value_json.h"

namespace verbatim::rego {
namespace {

using ast::Term;
using Kind = Term::Kind;
using Names = std::set<std::string_view>;

[[noreturn]] void refuse_shapes(const Term& term) {
  compile_error(term.where, "the two sides of this match have different shapes");
}

void require_same_kind(const Term& left, const Term& right) {
  if (left.is_pattern_shaped() && right.is_pattern_shaped() && left.kind != right.kind) {
    refuse_shapes(left);
  }
}

enum class Fit { kYes, kNo, kUnknown };

Fit fit(const PatternPlan& pattern, const Term& value);

Fit fit_object(const PatternPlan& pattern, const Term& value) {
  // regorus compares the keys as text.
  const auto text_of = [](const Term& key) { return to_print_text(key.value); };
  std::multiset<std::string> wanted;
  std::map<Value, const PatternPlan*> fields;
  for (size_t i = 0; i < pattern.keys.size() && pattern.keys[i]->is_literal(); ++i) {
    wanted.insert(text_of(*pattern.keys[i]));
    fields[pattern.keys[i]->value] = &pattern.parts[i];
  }
  if (!fields.empty()) {
    std::multiset<std::string> present;
    for (size_t i = 0; i < value.parts.size(); i += 2) {
      if (value.parts[i].is_literal()) present.insert(text_of(value.parts[i]));
    }
    if (present != wanted) return Fit::kNo;
  }
  for (size_t i = 0; i < value.parts.size(); i += 2) {
    const auto field =
        value.parts[i].is_literal() ? fields.find(value.parts[i].value) : fields.end();
    const Fit result = field == fields.end() ? Fit::kYes : fit(*field->second, value.parts[i + 1]);
    if (result != Fit::kYes) return result;
  }
  return fields.size() == pattern.keys.size() ? Fit::kYes : Fit::kUnknown;
}

// The first part that is not known to fit settles the answer.
Fit fit(const PatternPlan& pattern, const Term& value) {
  if (!value.is_pattern_shaped() || value.kind != pattern.term->kind) return Fit::kUnknown;
  if (value.is(Kind::kObject)) return fit_object(pattern, value);
  if (value.parts.size() != pattern.parts.size()) return Fit::kNo;
  for (size_t i = 0; i < value.parts.size(); ++i) {
    if (const Fit result = fit(pattern.parts[i], value.parts[i]); result != Fit::kYes)
      return result;
  }
  return Fit::kYes;
}

bool has_literal_keys(const Term& object) {
  for (size_t i = 0; i < object.parts.size(); i += 2) {
    if (!object.parts[i].is_literal()) return false;
  }
  return true;
}

// Splits a unification with variables on both sides into matches with variables on one.
void split(const Term& left, const Term& right, const IsUnbound& is_unbound, Names& bound,
           std::vector<MatchPlan>& matches) {
  const auto still_unbound = [&](std::string_view name) {
    return !bound.contains(name) && is_unbound(name);
  };
  PatternPlan left_pattern = plan_pattern(left, still_unbound);
  PatternPlan right_pattern = plan_pattern(right, still_unbound);
  if (!left_pattern.is_open() && !right_pattern.is_open()) {
    matches.push_back({&right, {PatternPlan::Kind::kEqual, &left}});
    return;
  }
  require_same_kind(left, right);
  if (left.is(Kind::kArray) && right.is(Kind::kArray)) {
    if (left.parts.size() != right.parts.size()) refuse_shapes(left);
    for (size_t i = 0; i < left.parts.size(); ++i) {
      split(left.parts[i], right.parts[i], is_unbound, bound, matches);
    }
  } else if (left.is(Kind::kObject) && right.is(Kind::kObject) && has_literal_keys(left) &&
             has_literal_keys(right)) {
    std::map<Value, const Term*> fields;
    for (size_t i = 0; i < left.parts.size(); i += 2)
      fields[left.parts[i].value] = &left.parts[i + 1];
    if (2 * fields.size() != right.parts.size()) refuse_shapes(left);
    for (size_t i = 0; i < right.parts.size(); i += 2) {
      const auto field = fields.find(right.parts[i].value);
      if (field == fields.end()) refuse_shapes(left);
      split(*field->second, right.parts[i + 1], is_unbound, bound, matches);
    }
  } else if (left_pattern.is_open() && right_pattern.is_open()) {
    compile_error(left.where, "neither side of this match has a value");
  } else {
    matches.push_back(left_pattern.is_open() ? MatchPlan{&right, std::move(left_pattern)}
                                             : MatchPlan{&left, std::move(right_pattern)});
    for (const Term* variable : matches.back().pattern.variables()) bound.insert(variable->name);
  }
}

template <typename Test>
bool any_part(const Term& term, const Test& test) {
  if (test(term)) return true;
  return std::any_of(term.parts.begin() + (term.is(Kind::kCall) ? 1 : 0), term.parts.end(),
                     [&](const Term& part) { return any_part(part, test); });
}

// Moves each match ahead of those that need its variables.
void sort_by_need(std::vector<MatchPlan>& matches, const IsUnbound& is_unbound) {
  constexpr size_t kMaxMatches = 1000;
  if (matches.size() > kMaxMatches) exceed_limit("the size of a unification");
  for (const MatchPlan& match : matches) {
    if (any_part(*match.value, [](const Term& term) { return term.query != nullptr; })) return;
  }
  Names bound;
  const auto is_missing = [&](const Term& term) {
    return term.is(Kind::kVariable) && !term.is_wildcard() && !bound.contains(term.name) &&
           is_unbound(term.name);
  };
  for (auto next = matches.begin(); next != matches.end(); ++next) {
    const auto ready = std::find_if(next, matches.end(), [&](const MatchPlan& match) {
      return !any_part(*match.value, is_missing);
    });
    if (ready == matches.end()) return;
    std::rotate(next, ready, ready + 1);
    for (const Term* variable : next->pattern.variables()) bound.insert(variable->name);
  }
}

}  // namespace

bool PatternPlan::is_open() const {
  return kind == Kind::kBind || kind == Kind::kIgnore ||
         std::any_of(parts.begin(), parts.end(), std::mem_fn(&PatternPlan::is_open));
}

std::vector<const Term*> PatternPlan::variables() const {
  if (kind == Kind::kBind) return {term};
  std::vector<const Term*> all;
  for (const PatternPlan& part : parts) {
    const std::vector<const Term*> inner = part.variables();
    all.insert(all.end(), inner.begin(), inner.end());
  }
  return all;
}

PatternPlan plan_pattern(const Term& term, const IsUnbound& is_unbound, Names& bound) {
  PatternPlan pattern{PatternPlan::Kind::kEqual, &term};
  if (term.is_wildcard()) {
    pattern.kind = PatternPlan::Kind::kIgnore;
  } else if (term.is(Kind::kVariable)) {
    if (is_unbound(term.name) && bound.insert(term.name).second) {
      pattern.kind = PatternPlan::Kind::kBind;
    }
  } else if (term.is(Kind::kArray)) {
    pattern.kind = PatternPlan::Kind::kArray;
    for (const Term& item : term.parts)
      pattern.parts.push_back(plan_pattern(item, is_unbound, bound));
  } else if (term.is(Kind::kObject)) {
    pattern.kind = PatternPlan::Kind::kObject;
    // Sorted by key; a computed key sorts as undefined, which is last.
    std::multimap<Value, std::pair<const Term*, PatternPlan>> fields;
    for (size_t i = 0; i < term.parts.size(); i += 2) {
      const Term& key = term.parts[i];
      if (key.is_literal()) fields.erase(key.value);
      fields.emplace(key.value,
                     std::pair(&key, plan_pattern(term.parts[i + 1], is_unbound, bound)));
    }
    for (auto& [value, field] : fields) {
      pattern.keys.push_back(field.first);
      pattern.parts.push_back(std::move(field.second));
    }
  }
  return pattern;
}

PatternPlan plan_pattern(const Term& term, const IsUnbound& is_unbound) {
  Names bound;
  return plan_pattern(term, is_unbound, bound);
}

std::vector<MatchPlan> plan_unification(const Term& left, const Term& right,
                                        const IsUnbound& is_unbound) {
  std::vector<MatchPlan> matches;
  PatternPlan left_pattern = plan_pattern(left, is_unbound);
  PatternPlan right_pattern = plan_pattern(right, is_unbound);
  if (left.is_wildcard() && right.is_wildcard()) return matches;
  if (!left_pattern.is_open() && !right_pattern.is_open()) return matches;
  if (left.is_wildcard() || (left_pattern.is_open() && !right_pattern.is_open())) {
    matches.push_back({&right, std::move(left_pattern)});
  } else if (right.is_wildcard() || (right_pattern.is_open() && !left_pattern.is_open())) {
    matches.push_back({&left, std::move(right_pattern)});
  } else {
    Names bound;
    split(left, right, is_unbound, bound, matches);
    sort_by_need(matches, is_unbound);
    return matches;
  }
  require_matchable(matches[0].pattern, *matches[0].value);
  return matches;
}

void require_matchable(const PatternPlan& pattern, const Term& value) {
  require_same_kind(*pattern.term, value);
  if (fit(pattern, value) == Fit::kNo) refuse_shapes(value);
}

void require_matchable_item(const PatternPlan& pattern, const Term& collection) {
  if (collection.is(Kind::kArray) && !collection.parts.empty() &&
      std::all_of(collection.parts.begin(), collection.parts.end(),
                  [&](const Term& item) { return fit(pattern, item) == Fit::kNo; })) {
    refuse_shapes(collection);
  }
}

}  // namespace verbatim::rego
