#pragma once

#include <string>
#include <vector>

namespace verbatim {

// Names for a message: quoted, and only the first few.
std::string listed(const std::vector<std::string>& names);

}  // namespace verbatim
