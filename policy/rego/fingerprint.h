#pragma once

#include <string>

#include "policy/rego/ast.h"

namespace verbatim::rego {

// The SHA-256, in hex, of a module's syntax tree without the rule `left_out`, which may be null.
// Comments and layout do not change it, except where a line break changes the meaning.
std::string fingerprint(const ast::Module& module, const ast::Rule* left_out);

}  // namespace verbatim::rego
