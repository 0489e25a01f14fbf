#pragma once

#include <string>

#include "initdata/toml/scanner.h"

namespace verbatim::initdata::toml {

inline bool is_quote(char byte) { return byte == '"' || byte == '\''; }

// Reads a basic or literal string that stays on one line, as a key must, from its opening quote.
std::string read_one_line_string(Scanner& scanner);

// Reads a string of any of the four kinds, from its opening quote.
std::string read_string(Scanner& scanner);

}  // namespace verbatim::initdata::toml
