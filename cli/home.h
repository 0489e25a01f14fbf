#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace verbatim::cli {

// Adds HOME last if no entry has that name, as the agent does: the home folder of `uid`, or "/".
void add_missing_home(std::vector<std::string>& environment, uid_t uid);

}  // namespace verbatim::cli
