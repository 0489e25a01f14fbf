#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace verbatim::manifest {

// libyaml says what it expected. This names what pasting or an editor has left on the line of a
// fault, or on the one before, after "; ". Empty if there is nothing of that sort.
std::string hint_for_line(std::string_view text, size_t line);

}  // namespace verbatim::manifest
