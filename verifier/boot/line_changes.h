#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace verbatim::verifier::boot {

// Lines that a host is likely to have used in place of `cmdline`, the likeliest first: with one of
// Kata's settings changed, a parameter left out, or one digit changed.
std::vector<std::string> likely_changes(std::string_view cmdline);

// Such as `has "debug" and lacks "quiet"`.
std::string describe_change(std::string_view expected, std::string_view booted);

}  // namespace verbatim::verifier::boot
