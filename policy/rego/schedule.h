#pragma once

#include <unordered_map>
#include <vector>

#include "policy/rego/ast.h"
#include "policy/rego/limits.h"
#include "policy/rego/names.h"

namespace verbatim::rego {

// The order in which each query's statements run. regorus never looks at some comprehensions, such
// as one in the head of a rule that has a body. Those are absent here, and fail when reached.
using Schedule = std::unordered_map<const ast::Query*, std::vector<const ast::Statement*>>;

// Throws PolicyError for a variable that nothing defines, or that is used above its definition.
Schedule schedule(const ast::Module& module, const Names& names, Budget& budget);

}  // namespace verbatim::rego
