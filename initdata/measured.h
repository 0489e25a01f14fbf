#pragma once

#include <string>

#include "initdata/source.h"

namespace verbatim::initdata {

// The last step of every form: from the exact bytes that are hashed to what they say.
// Both throw BadInput.
Source source_from_toml(std::string measured);
Source source_from_policy(std::string measured);

}  // namespace verbatim::initdata
