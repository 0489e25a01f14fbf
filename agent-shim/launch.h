#pragma once

#include <string>

#include "base/descriptor.h"

namespace verbatim::shim {

// As process 1: the same mounts as the agent's, which then finds them done.
void mount_proc();
void mount_kernel_file_systems();

// Whether `verbatim image add` put this program, which is at `path`, in an agent's place.
bool replaces_agent(const std::string& path);

// The agent that was moved from `path`, if it is still the recorded one. For each process, the
// agent runs whatever is at its own path. Run from this descriptor, it believes that to be `path`.
Descriptor open_moved_agent(const std::string& path);

// Checks the guest's init-data against the hardware, and binds the agent to it.
void enforce_initdata();

[[noreturn]] void become(const Descriptor& agent, char** argv);

}  // namespace verbatim::shim
