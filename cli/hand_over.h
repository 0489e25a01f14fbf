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

// The path of the program of this name that is kept beside this one.
inline std::string program_beside(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

// Becomes that program. Throws BadInput.
[[noreturn]] inline void hand_over_to(std::string_view name, std::vector<char*> words) {
  const std::string program = program_beside(name);
  words.push_back(nullptr);
  execv(program.c_str(), words.data());
  const std::string cause = std::generic_category().message(errno);
  throw BadInput("cannot_run", fmt::format("{}: cannot run: {}", printable(program), cause));
}

}  // namespace verbatim::cli
