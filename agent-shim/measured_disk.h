#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace verbatim::shim {

// The host's init-data disk, read once and found to be what the hardware measured.
struct MeasuredDisk {
  std::string path;
  std::string document;
  bool has_policy;
};

// True for all TOML in which the agent finds a policy. It is also true for text that only looks
// like that key, or for any quoted key with an escape: such a guest allows nothing. Knowing for
// certain would take a TOML parser, which would be a third of the guest's code.
bool may_have_policy(std::string_view document);

// Looks among the disks in `devices` as the agent does. Empty only if `launch_field` is all zeros
// and there is no such disk. Throws unless there is exactly one, with that digest.
std::optional<MeasuredDisk> find_measured_disk(std::string_view launch_field,
                                               const std::string& devices = "/dev");

}  // namespace verbatim::shim
