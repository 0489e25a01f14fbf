#pragma once

namespace verbatim::shim {

// Checks the agent at argv[0] and the guest's init-data, puts the shim in the agent's way of
// starting processes, and becomes the agent. Returns only by throwing.
[[noreturn]] void launch(char** argv);

// As process 1: becomes the image's own init, through launch() if that is the agent.
[[noreturn]] void boot(char** argv);

}  // namespace verbatim::shim
