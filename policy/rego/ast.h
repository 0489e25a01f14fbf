#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/rego/location.h"
#include "policy/rego/operators.h"
#include "policy/rego/rule_kind.h"
#include "policy/rego/value.h"

// A policy as it was written. Names point into the policy's text.
namespace verbatim::rego::ast {

struct Statement;
using Query = std::vector<Statement>;

struct Term {
  enum class Kind : uint8_t {
    kScalar,    // `value`; a number's `name` is its text
    kString,    // `value`; `name` is the text between the double quotes, escapes and all
    kVariable,  // `name`
    kField,     // parts[0].name
    kIndex,     // parts[0][parts[1]]
    kArray,
    kSet,
    kObject,  // Keys and values in turn.
    kArrayComprehension,
    kSetComprehension,
    kObjectComprehension,  // {parts[0]: parts[1] | query}
    kCall,                 // The function's name, then the arguments.
    kNegative,             // -parts[0]
    kBinary,               // parts[0] op parts[1]
    kMembership,           // [key,] value in collection
    kUnify,                // parts[0] = parts[1]
    kAssign,               // parts[0] := parts[1]
  };

  Kind kind = Kind::kScalar;
  Operator op = Operator::kEqual;
  bool is_constant = false;  // Made of literals only.
  uint32_t height = 1;
  Location where;
  std::string_view name;
  Value value;
  std::vector<Term> parts;
  std::unique_ptr<Query> query;

  bool is(Kind other) const { return kind == other; }
  bool is_literal() const { return is(Kind::kScalar) || is(Kind::kString); }
  bool is_wildcard() const { return is(Kind::kVariable) && name == "_"; }
  bool is_assignment() const { return is(Kind::kUnify) || is(Kind::kAssign); }
  bool is_pattern_shaped() const { return is(Kind::kArray) || is(Kind::kObject); }
};

struct Statement {
  enum class Kind : uint8_t {
    kHolds,   // term
    kNot,     // not term
    kSome,    // some variables
    kSomeIn,  // some variables in term
    kEvery,   // every variables in term { body }
  };

  Kind kind = Kind::kHolds;
  Location where;
  std::vector<Term> variables;  // After `in`, the last is the value and any other the key.
  Term term;
  Query body;
};

// The first body of a rule, or one after `else`.
struct Alternative {
  std::optional<Term> value;  // Only after `else`.
  Query query;
};

struct Rule {
  using Kind = RuleKind;

  Kind kind = Kind::kValue;
  Term head;
  std::vector<Term> parameters;
  std::optional<Term> value;
  std::vector<Alternative> alternatives;

  // The `k` of `a[k] := v` or `default a[k] := v`, or nullptr.
  const Term* key() const {
    const bool keyed = kind == Kind::kValue || kind == Kind::kDefault;
    return keyed && head.is(Term::Kind::kIndex) ? &head.parts[1] : nullptr;
  }
};

struct Import {
  Term path;
  std::string_view name;  // What the policy calls it.
  bool has_alias = false;
};

struct Module {
  Term package;
  std::vector<Import> imports;
  std::vector<Rule> rules;
};

// The variable that a chain of fields and indexes starts from, or the term there instead.
inline const Term& root_of(const Term& term) {
  return term.is(Term::Kind::kField) || term.is(Term::Kind::kIndex) ? root_of(term.parts[0]) : term;
}

// `a.b["c"][i]` is "a.b.c". regorus names rules and functions in this way.
inline std::string dotted_name(const Term& term) {
  if (term.is(Term::Kind::kField)) return dotted_name(term.parts[0]) + "." + std::string(term.name);
  if (!term.is(Term::Kind::kIndex)) return std::string(term.name);
  const Term& index = term.parts[1];
  return dotted_name(term.parts[0]) +
         (index.is(Term::Kind::kString) ? "." + std::string(index.name) : "");
}

}  // namespace verbatim::rego::ast
