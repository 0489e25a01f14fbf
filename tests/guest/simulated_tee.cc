// A SIMULATED TEE: the launch field is a file that the test puts in the guest.

#include "agent-shim/system.h"
#include "agent-shim/tee.h"

namespace verbatim::shim {

std::string read_launch_field(const std::string& root) {
  report("SIMULATED TEE: this build is for tests, and protects nothing");
  return read_text(root + "/simulated/launch-field");
}

}  // namespace verbatim::shim
