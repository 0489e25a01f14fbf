#pragma once

#include "cli/command_line.h"

namespace verbatim::cli {

// Of `image add` and `image check`. Both `verbatim` and the program that does the work declare
// them.
struct ImageArguments {
  std::string image;
  std::string output;
  std::optional<std::string> shim;
  std::optional<std::string> kernel_verity_params;
  std::optional<std::string> accepted_agent;
  bool insecure_no_tee = false;
  bool json = false;
  std::vector<char*> command_line;

  using Action = Exit (*)(const ImageArguments&);
  static void declare(Command program, Action add, Action check);
};

}  // namespace verbatim::cli
