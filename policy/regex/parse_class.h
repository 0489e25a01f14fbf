#pragma once

#include <cstddef>

#include "policy/regex/char_class.h"
#include "policy/regex/cursor.h"

namespace verbatim::regex {

// Reads what follows "[", up to and including its "]", within `depth` open groups and brackets.
// Throws InvalidPattern or CannotDecide.
Nested<CharClass> parse_class(Cursor& cursor, size_t depth);

}  // namespace verbatim::regex
