#pragma once

#include <string>
#include <string_view>

namespace verbatim {

// True for controls, whitespace other than the space, and invisible or bidirectional characters.
bool is_invisible(char32_t code);

// `bytes` in double quotes, so that edge spaces show, with escapes for the quote, the backslash,
// invisible characters and invalid UTF-8. Different bytes never give the same text.
std::string quote(std::string_view bytes);

// quote() of at most the first 80 bytes, then "..." if there were more: for error messages.
std::string quote_start(std::string_view bytes);

// `bytes` as one line that is safe on a terminal. Quotes and backslashes stay, so this suits file
// names and prose; use quote() where the exact bytes matter.
std::string printable(std::string_view bytes);

// printable() for the end of a line, where final spaces would not show.
std::string printable_line(std::string_view bytes);

// `bytes` as one word of a command for Bash, on one line that is safe on a terminal.
std::string shell_word(std::string_view bytes);

}  // namespace verbatim
