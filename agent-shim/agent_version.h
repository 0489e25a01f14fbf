#pragma once

#include <string>
#include <string_view>

namespace verbatim::shim {

// Throws for a release that nothing can make safe.
void require_supported_release(std::string_view version);

// The version in `banner`, the output of `kata-agent --version`. Throws unless that agent enforces
// a policy and is of a supported release.
std::string version_of_policy_agent(std::string_view banner);

// The overlay is made without its agent, so it goes by the version. Throws unless that is known to
// start processes through the shim, or is `also_accepted`.
void require_known_agent(std::string_view banner, std::string_view also_accepted);

}  // namespace verbatim::shim
