#pragma once

#include <optional>
#include <string_view>

#include "policy/regex/tree.h"

namespace verbatim::regex {

// Empty if Rust refuses the pattern's syntax. Throws CannotDecide.
std::optional<Tree> parse(std::string_view pattern);

}  // namespace verbatim::regex
