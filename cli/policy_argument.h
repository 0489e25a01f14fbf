#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/source_argument.h"
#include "policy/rego/policy.h"

namespace verbatim::cli {

// The SRC of a command that also reads requests, from the argument `other_name` at `other_path`.
initdata::Source load_policy_source(const SourceArgument& source, std::string_view other_name,
                                    const std::string& other_path);

// Throws BadInput, or CannotDecide where the document has no policy.
rego::Policy compile_policy(const initdata::Source& source,
                            std::optional<rego::Dialect> dialect = std::nullopt);

}  // namespace verbatim::cli
