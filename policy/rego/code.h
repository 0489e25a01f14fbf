#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policy/rego/dialect.h"
#include "policy/rego/location.h"
#include "policy/rego/operators.h"
#include "policy/rego/rule_kind.h"
#include "policy/rego/value.h"

namespace verbatim::rego {

struct Builtin;

// A compiled policy: statements in the order in which they run, and every name resolved.
//
// Recursion is rare, so each variable and each intermediate result has one fixed place for the
// whole program. A variable's place holds only a pointer, and binding it copies nothing.
namespace code {

using Index = uint32_t;
inline constexpr Index kNone = UINT32_MAX;

struct Body;

struct Expression {
  enum class Kind : uint8_t {
    kConstant,  // `constant`
    kVariable,  // Variable `index`.
    kInput,
    kRule,       // The rule named `constant`, once group `index` has run.
    kData,       // `data`, at the path `constant`, once any group `index` has run.
    kField,      // parts[0][constant]. If that is part of a rule, it is rule field `index`.
    kIndex,      // parts[0][parts[1]]
    kDataIndex,  // The same below `data`. `constant` has the text around the key in a rule's name.
    kArray,
    kSet,
    kObject,
    kArrayComprehension,  // body[0]
    kSetComprehension,
    kObjectComprehension,
    kBinary,
    kMembership,
    kIdentical,  // Like ==, but undefined equals undefined.
    kBuiltin,
    kCall,  // Function `index`.
    kPrint,
    kError,        // Evaluates its parts, then fails with the message `constant`.
    kUnsupported,  // Cannot be decided, because of the feature `constant`.
  };

  Kind kind = Kind::kConstant;
  Operator op = Operator::kEqual;
  bool is_plain = false;     // Evaluating it can neither fail nor have any effect.
  bool is_reported = false;  // A failure of its statement shows its value.
  Index index = kNone;
  Index result = kNone;  // Where a value that it makes is kept.
  Location where;
  const Builtin* builtin = nullptr;
  Value constant;
  std::vector<Expression> parts;
  std::vector<Body> body;
};

struct Pattern {
  enum class Kind : uint8_t { kBind, kIgnore, kEqual, kArray, kObject };

  Kind kind = Kind::kIgnore;
  Index variable = kNone;
  std::vector<Expression> terms;  // What kEqual compares with, or the keys of kObject.
  std::vector<Pattern> parts;
};

struct Step {
  enum class Kind : uint8_t {
    kTest,   // terms[0] holds.
    kMatch,  // Each term matches its pattern.
    // These visit the collection terms[0], matching each key and value with the two patterns.
    kSomeIn,    // The rest of the body, for each.
    kLoop,      // The same for a reference such as `a[i]`, where a scalar only fails.
    kHeadLoop,  // The same in a head, where a scalar or undefined is an error.
    kEvery,     // body[0] holds for each.
  };

  Kind kind = Kind::kTest;
  bool is_negated = false;
  bool only_prints = false;  // It always holds, and does nothing unless prints are gathered.
  Index key = kNone;         // Where a visit keeps an array's index.
  // If the next step only compares the item with something else: which operand that is.
  std::optional<uint8_t> sought_operand;
  Location where;
  std::vector<Expression> terms;
  std::vector<Pattern> patterns;
  std::vector<Body> body;
};

// Each way through the steps is a solution, and yields the key and value, if there are any.
struct Body {
  std::vector<Step> steps;
  std::vector<Step> head_loops;
  std::optional<Expression> key;
  std::optional<Expression> value;
  bool stops_at_first = false;
};

// One rule as written.
struct Definition {
  RuleKind kind = RuleKind::kValue;
  std::string name;
  Location where;
  std::vector<Value> path;  // Where its value goes in `data`.
  std::vector<Pattern> parameters;
  std::vector<Body> bodies;  // The first that has a solution counts.
  bool has_value = false;    // In its head.
  // For v0's `a.b { ... }`: the last part of `path` is the item, and the rest the set.
  bool item_is_in_path = false;
  bool is_valid_default = true;
  // A definition of a function that is already true need not run; see shortcuts.h.
  bool is_skippable = false;
};

// The definitions at or below one name, which a reference to that name evaluates.
struct Group {
  std::vector<Index> definitions;
  std::vector<Index> defaults;
  Index root = kNone;  // The group of the name's first part.
};

struct Function {
  std::string name;
  std::vector<Index> definitions;
  std::vector<Index> defaults;
};

struct Program {
  std::string text;
  Dialect dialect = Dialect::kV1;
  std::string package_name;    // "data.agent_policy"
  std::vector<Value> package;  // ["agent_policy"]
  std::vector<Definition> definitions;
  std::vector<Group> groups;
  std::map<std::string, Index, std::less<>> group_named;  // "data.agent_policy.policy_data"
  std::vector<Function> functions;
  // Objects that exist before any rule runs, such as `a` for a rule `a.b`.
  std::vector<std::vector<Value>> parents;
  // Whether the policy reads its own package through `data`, and so can tell which rules have run.
  bool observes_itself = false;
  uint32_t keyed_default_line = 0;  // Of the first such as `default a["k"] := 1`, if any.
  Index variable_count = 0;
  Index result_count = 0;
  Index rule_field_count = 0;
};

}  // namespace code
}  // namespace verbatim::rego
