#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "initdata/visit.h"

namespace verbatim::cli {

// The SRC argument with its --workload option, as most commands take them.
struct SourceArgument {
  std::string path;
  std::optional<std::string> workload;

  void declare(Command command);
};

// Reads the one document that `path` and `workload` name, and prints its warnings.
initdata::Source load_source(const std::string& path, const std::optional<std::string>& workload);
// The same for `bytes` already read from `path`.
initdata::Source load_source(std::string_view bytes, const std::string& path,
                             const std::optional<std::string>& workload);

using OnSource = std::function<void(initdata::Source&, const initdata::InputFile&)>;

// What to do about a broken object if SRC is one file. A script may take a digest from a pipe
// without its exit code, and should then get none.
enum class BrokenFile { kRefuse, kReadOn };

// For commands that give a result for each document. Prints the warnings. Where it goes on after
// what cannot be read, as it does in a folder, it prints that too and returns kBadInput.
Exit for_each_source(const SourceArgument& argument, BrokenFile broken_file, const OnSource& visit);

// As load_source(), for commands that need all documents at once.
std::vector<initdata::Source> load_sources(const std::string& path,
                                           const std::optional<std::string>& workload);

void print_warning(const initdata::Source& source, const std::string& warning);

}  // namespace verbatim::cli
