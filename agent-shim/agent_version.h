#pragma once

#include <string_view>

namespace verbatim::shim {

// Throws unless `banner`, the output of `kata-agent --version`, is that of an agent that enforces
// a policy and is known to start processes through the shim, or is of version `also_accepted`.
// An agent that started them in another way would bypass the shim unnoticed.
void require_known_agent(std::string_view banner, std::string_view also_accepted);

}  // namespace verbatim::shim
