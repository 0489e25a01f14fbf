#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace verbatim::shim {

// The environment of a traced process that has stopped at the end of execve. It is reached through
// ptrace alone, so the shim needs no file, and can touch no process that it does not trace.
class LoadedEnvironment {
 public:
  explicit LoadedEnvironment(pid_t process);

  // Each entry, followed by a NUL.
  std::string read() const;
  // `block` has the size of what read() gave.
  void overwrite(std::string_view block) const;

 private:
  uint64_t peek(uint64_t address) const;

  pid_t process_;
  uint64_t start_ = 0;
  size_t entries_ = 0;
};

}  // namespace verbatim::shim
