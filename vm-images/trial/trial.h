#pragma once

#include <string>

#include "vm-images/host_file.h"
#include "vm-images/root.h"

namespace verbatim::image {

// The paths, on this machine, of Verbatim's two static programs.
struct GuestPrograms {
  std::string shim;
  std::string probe;
};

// Runs the agent at `path` of `root` behind the shim, in a sandbox, and returns its version if it
// does all that the shim relies on. Throws BadInput with the step at which it did not, or
// CannotDecide if this machine allows no sandbox.
std::string try_agent(const Root& root, const std::string& path, const GuestPrograms& programs,
                      Workspace& workspace);

// In place of a trial: throws BadInput unless the agent's bytes fit the builder's word that it is
// `version`, and of a kind that the shim supports.
void require_plausible(const Root& root, const std::string& path, const std::string& version);

}  // namespace verbatim::image
