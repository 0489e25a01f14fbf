#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace verbatim {

// The folder `name` in $XDG_CACHE_HOME or ~/.cache. Nothing for a user who has neither.
inline std::optional<std::string> user_cache(const std::string& name) {
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "/"), std::pair("HOME", "/.cache/")}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder == '/') return folder + (below + name);
  }
  return std::nullopt;
}

}  // namespace verbatim
