#pragma once

#include "policy/regex/tree.h"

namespace verbatim::regex {

// Whether Rust compiles the pattern within its limit of 10 MiB. Throws CannotDecide
// (regex_size_limit) if the pattern is too near the limit to tell.
bool fits_size_limit(const Tree& tree);

}  // namespace verbatim::regex
