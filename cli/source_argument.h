#pragma once

#include <optional>
#include <string>

#include "cli/command_line.h"
#include "initdata/source.h"

namespace verbatim::cli {

// The SRC argument with its --workload option, as most commands take them.
struct SourceArgument {
  std::string path;
  std::optional<std::string> workload;

  void declare(Command command);
};

// Reads the one document that `path` and `workload` name, and prints its warnings.
initdata::Source load_source(const std::string& path, const std::optional<std::string>& workload);

}  // namespace verbatim::cli
