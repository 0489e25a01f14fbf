#include "cli/source_argument.h"

#include "base/escape.h"
#include "base/file.h"
#include "cli/output.h"

namespace verbatim::cli {
namespace {

void print_warnings(const initdata::Source& source) {
  for (const std::string& warning : source.warnings) print_warning(source, warning);
}

}  // namespace

void SourceArgument::declare(Command command) {
  command.required("SRC", path,
                   "A Kubernetes manifest, an annotation's value, init-data TOML, a disk image, "
                   "or Rego");
  command.optional("--workload", workload, "NAME",
                   "The workload to read from a manifest: [NAMESPACE/][KIND/]NAME");
}

initdata::Source load_source(const std::string& path, const std::optional<std::string>& workload) {
  return load_source(read_file(path), path, workload);
}

initdata::Source load_source(std::string_view bytes, const std::string& path,
                             const std::optional<std::string>& workload) {
  initdata::Source source = initdata::read_source(bytes, display_name(path), workload);
  print_warnings(source);
  return source;
}

std::vector<initdata::Source> load_sources(const std::string& path,
                                           const std::optional<std::string>& workload) {
  std::vector<initdata::Source> sources =
      initdata::read_sources(read_file(path), display_name(path), workload);
  for (const initdata::Source& source : sources) print_warnings(source);
  return sources;
}

void print_warning(const initdata::Source& source, const std::string& warning) {
  print_message("warning: " + printable(source.place) + ": " + warning);
}

}  // namespace verbatim::cli
