#pragma once

#include <vector>

#include "pss/change/workspace.h"
#include "pss/classify/rules.h"

namespace verbatim::pss {

// Acts on one case of a plan. Besides those of Workspace::propose(), the status is "fixed_in_git",
// "refused", "issue", "isolate" or "unknown". Throws only if Git cannot be written.
Result fix(const Case& planned, const std::vector<Case>& plan, const Workspace& workspace);

}  // namespace verbatim::pss
