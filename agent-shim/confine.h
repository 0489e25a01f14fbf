#pragma once

namespace verbatim::shim {

enum class Task {
  kInflate,  // Compute, and write to the descriptors that are open.
  kRelay,    // Also read those, and examine, patch and resume what is already traced.
};

// From here on, a system call that `task` does not need kills this process, and with it all that
// it traces. No task may open a file, start a program, or trace anything more.
void confine(Task task);

}  // namespace verbatim::shim
