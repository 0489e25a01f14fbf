#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <vector>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim::cli {

// Becomes the program of this name that is kept beside this one. Throws BadInput.
[[noreturn]] inline void hand_over_to(std::string_view name, std::vector<char*> words) {
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  words.push_back(nullptr);
  execv(program.c_str(), words.data());
  const std::string cause = std::generic_category().message(errno);
  throw BadInput("cannot_run", fmt::format("{}: cannot run: {}", printable(program), cause));
}

}  // namespace verbatim::cli
