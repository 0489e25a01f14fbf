#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

#include "base/error.h"

namespace verbatim::shim {

// Ends what the shim is doing. `cause` reaches the host, so it never holds a variable's bytes.
[[noreturn]] inline void refuse(std::string reason, std::string cause) {
  throw Error(std::move(reason), std::move(cause));
}

// The result of a system call, unless it failed.
template <typename Result>
Result checked(Result result, std::string_view action) {
  if (result >= 0) return result;
  const std::string cause = std::generic_category().message(errno);
  refuse("system_call", "cannot " + std::string(action) + ": " + cause);
}

// Writes "verbatim-shim: ..." to standard error.
void report(std::string_view message);

// Makes a file that did not exist, and the folders above it.
void create_file(const std::string& path, std::string_view bytes);
void create_folders(const std::string& path);
bool exists(const std::string& path);

}  // namespace verbatim::shim
