#pragma once

#include "vm-images/image.h"
#include "vm-images/survey.h"

namespace verbatim::image {

// Throws BadInput unless `survey` is of a root with an agent, and no trace of an earlier shim.
void require_stock(const Root& root, const Survey& survey, bool insecure_no_tee);

// What puts `shim` in the place of each of `agents`.
Changes plan_changes(const Root& root, const std::vector<Placement>& agents, std::string shim,
                     bool insecure_no_tee);

}  // namespace verbatim::image
