#pragma once

#include <string>

#include "cli/gate/mcp/tools.h"

namespace verbatim::mcp {

// Answers JSON-RPC messages, one on each line of standard input, until that ends.
void serve(const Workplace& workplace, const std::string& version);

}  // namespace verbatim::mcp
