#pragma once

#include "base/descriptor.h"

namespace verbatim::shim {

// StartContainer opens a FIFO, and blocks the whole sandbox until the container's process reads it.
// If the shim is killed, that process dies with it and never will. This reroutes the FIFO's path
// through the descriptor returned, so that without the shim the request fails at once.
// `fifo` is the agent's O_PATH descriptor of it.
Descriptor tie_start_signal_to_shim(int fifo);

}  // namespace verbatim::shim
