#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "tests/support/process.h"

// The shim's relay and tracer on this machine, under a STAND-IN for the agent.
namespace verbatim::testing {

// An OCI process or hook that prints its environment, with a NUL after each entry.
Json environment_printer(const std::vector<std::string>& entries);

// Creates and starts a container with these hooks, or else runs an exec. Gives the output of the
// process. If the request fails, the exit code is 1 and `err` has the cause.
Outcome start_through_shim(const Json& process, bool is_create,
                           const Json::Array& create_hooks = {},
                           const Json::Array& start_hooks = {});

}  // namespace verbatim::testing
