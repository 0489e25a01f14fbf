#pragma once

#include <optional>

#include "agent-shim/measured_disk.h"

namespace verbatim::shim {

// Sees to it that the agent, which this process is about to become, either runs under the
// init-data of `disk` (with none, the image's own policy) or serves no request.
void pin_initdata(const std::optional<MeasuredDisk>& disk);

}  // namespace verbatim::shim
