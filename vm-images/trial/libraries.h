#pragma once

#include <map>
#include <string>

#include "vm-images/root.h"

namespace verbatim::image {

inline constexpr const char* kLibraryFolder = "/trial/lib";

// The loader and libraries that `program` needs, as where each goes in a sandbox and where it is in
// `root`. Throws BadInput if one is missing, or if `program` is for another processor than `shim`.
std::map<std::string, std::string> libraries_of(const Root& root, const std::string& program,
                                                std::string shim);

}  // namespace verbatim::image
