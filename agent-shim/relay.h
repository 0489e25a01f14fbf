#pragma once

namespace verbatim::shim {

// Stands in for `kata-agent init`, which the agent runs for each new process. `argv` is that
// command. Returns the exit code.
int relay(char** argv);

}  // namespace verbatim::shim
