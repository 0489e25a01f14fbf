#pragma once

#include "pss/change/workspace.h"
#include "pss/classify/patch.h"

namespace verbatim::pss {

// The last values file of a Helm release, edited so that a workload may get `patch`.
// Throws Error if the chart has no value for one of its containers.
FileChange change_helm_values(const Repository& repository, Workspace::Match match,
                              const Patch& patch);

}  // namespace verbatim::pss
