#pragma once

#include <optional>
#include <string>

namespace verbatim {

// What writing to a path reaches, through any symbolic links.
struct OutputPath {
  std::string file;
  // For "-", /dev/stdout, /dev/fd/3 and the like: the descriptor of this process that is meant.
  std::optional<int> descriptor;
};

OutputPath resolve_output(const std::string& path);

}  // namespace verbatim
