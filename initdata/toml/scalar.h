#pragma once

#include "initdata/toml/scanner.h"

namespace verbatim::initdata::toml {

// Passes over a boolean, number, date or time. Init-data has no use for the value, but the agent
// refuses a document in which one is malformed or out of range, even under an unknown key.
void skip_unquoted_scalar(Scanner& scanner);

}  // namespace verbatim::initdata::toml
