#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "initdata/source.h"

namespace verbatim::initdata {

// The document of each workload in a manifest, or of each that is named `wanted`; at least one.
// Throws BadInput.
std::vector<Source> read_pod_sources(std::string_view manifest,
                                     const std::optional<std::string>& wanted);

// Names for a message: quoted, and only the first few.
std::string list_names(const std::vector<std::string>& names);

}  // namespace verbatim::initdata
