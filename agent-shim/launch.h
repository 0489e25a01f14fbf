#pragma once

#include <optional>
#include <string>

#include "base/descriptor.h"

namespace verbatim::shim {

// As process 1: the same mounts as the agent's, which then finds them done.
void mount_proc();
void mount_kernel_file_systems();

// This program's own path, if `verbatim image add` put it in an agent's place.
std::optional<std::string> place_of_moved_agent();

// The agent that was moved from `path`, if it is still the recorded one. For each process, the
// agent runs whatever is at its own path. Run from this descriptor, it believes that to be `path`.
Descriptor open_moved_agent(const std::string& path);

// Checks the guest's init-data against the hardware, and binds the agent to it.
void enforce_initdata();

[[noreturn]] void become(const Descriptor& agent, char** argv);

}  // namespace verbatim::shim
