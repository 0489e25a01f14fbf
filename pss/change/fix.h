#pragma once

#include <functional>
#include <vector>

#include "pss/change/workspace.h"
#include "pss/classify/rules.h"

namespace verbatim::pss {

enum class Branches { kForEachFile, kOne };

// Acts on a plan, and reports on each case in order. Besides those of Workspace::propose(), the
// status is "fixed_in_git", "refused", "issue", "isolate" or "unknown". Throws only if Git cannot
// be written.
void fix(const std::vector<Case>& plan, const Workspace& workspace, Branches branches,
         const std::function<void(const Case&, const Result&)>& report);

}  // namespace verbatim::pss
