#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "verifier/check.h"

// The kernel's command line, which the kernel, systemd and the agent each read in their own way.
namespace verbatim::verifier::boot {

// As Linux's next_arg() splits it. Each is NAME or NAME=VALUE, without the quotes that Linux drops.
std::vector<std::string> kernel_parameters(std::string_view cmdline);

// As the agent splits it: at white space, whatever the quotes.
std::vector<std::string> agent_parameters(std::string_view cmdline);

// The table of the root disk, in the form of Kata's kernel_verity_params.
std::optional<std::string> root_verity_params(std::string_view cmdline);

// A finding for each parameter that Kata's own lines do not have, or that is known to do harm.
std::vector<GuestFinding> judge_cmdline(std::string_view cmdline, std::optional<bool> has_initrd);

}  // namespace verbatim::verifier::boot
