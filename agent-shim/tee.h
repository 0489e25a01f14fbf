#pragma once

#include <string>

namespace verbatim::shim {

// What the hardware says that the host launched this guest with: SEV-SNP's HOST_DATA (32 bytes) or
// TDX's MRCONFIGID (48). Throws if there is no TEE to ask. `root` is where /dev and /sys are.
std::string read_launch_field(const std::string& root = "");

}  // namespace verbatim::shim
