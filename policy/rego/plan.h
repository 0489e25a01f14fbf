#pragma once

#include <unordered_map>
#include <vector>

#include "policy/rego/ast.h"
#include "policy/rego/patterns.h"
#include "policy/rego/schedule.h"

namespace verbatim::rego {

// Which occurrences of a variable bind it, and which indexes iterate.
//
// regorus settles this before it runs anything, from a picture of the bound variables that is not
// always what it then finds: it does not see the variables of `every`, and it takes the last
// argument of any call for a result. The plan follows that picture; the compiler follows the facts.
struct Plan {
  // A reference such as `a[i]` or `a[_]` that visits every key.
  struct Loop {
    const ast::Term* reference;
    PatternPlan key;
  };

  // By a statement's term, or by a term of a head. Inner references come first.
  std::unordered_map<const ast::Term*, std::vector<Loop>> loops;
  // By `=` or `:=` term.
  std::unordered_map<const ast::Term*, std::vector<MatchPlan>> matches;
  // By parameter, `some ... in` variable, or output argument.
  std::unordered_map<const ast::Term*, PatternPlan> patterns;
};

// Throws PolicyError for a variable that is declared twice, or a match that cannot succeed.
Plan plan(const ast::Module& module, const Names& names, const Schedule& schedule, Budget& budget);

}  // namespace verbatim::rego
