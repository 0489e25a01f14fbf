#pragma once

#include <string>
#include <string_view>

#include "cli/source_argument.h"

namespace verbatim::cli {

// The SRC of a command that also reads requests, from the argument `other_name` at `other_path`.
initdata::Source load_policy_source(const SourceArgument& source, std::string_view other_name,
                                    const std::string& other_path);

}  // namespace verbatim::cli
