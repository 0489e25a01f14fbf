#pragma once

#include <optional>
#include <string_view>

#include "policy/regex/char_class.h"

namespace verbatim::regex {

// The members of [:name:].
std::optional<CodeSet> ascii_class(std::string_view name);

// \d, \s or \w, by its letter.
CharClass perl_class(char32_t letter, bool unicode);

// \p{name} and \p{key=value}. Empty if Rust is known to have no such class. Throws CannotDecide
// (regex_unicode_class) for a name that Rust may know and Verbatim does not.
std::optional<CharClass> unicode_class(std::string_view name);
std::optional<CharClass> unicode_class(std::string_view key, std::string_view value);

}  // namespace verbatim::regex
