#pragma once

#include <variant>

#include "policy/regex/char_class.h"
#include "policy/regex/cursor.h"
#include "policy/regex/tree.h"

namespace verbatim::regex {

using Escape = std::variant<char32_t, CharClass, Assertion>;

// Reads what follows a backslash. Throws InvalidPattern or CannotDecide.
Escape parse_escape(Cursor& cursor);

// Applies (?i) and then, if asked, negation: in that order, (?i)[^k] has neither k nor K.
CharClass apply_flags(CharClass members, bool negated, const Flags& flags);

}  // namespace verbatim::regex
