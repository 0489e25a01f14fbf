#include "cli/source_argument.h"

#include <set>

#include "base/escape.h"
#include "base/file.h"
#include "cli/output.h"
#include "manifest/folder.h"

namespace verbatim::cli {
namespace {

void print_warning_text(const std::string& warning) { print_message("warning: " + warning); }

void print_warnings(const initdata::Source& source) {
  for (const std::string& warning : source.warnings) print_warning(source, warning);
}

}  // namespace

void SourceArgument::declare(Command command) {
  command.required("SRC", path,
                   "A Kubernetes manifest or a folder of them, an annotation's value, init-data "
                   "TOML, a disk image, or Rego");
  command.optional("--workload", workload, "NAME",
                   "The workload to read from a manifest: [NAMESPACE/][KIND/]NAME");
}

initdata::Source load_source(const std::string& path, const std::optional<std::string>& workload) {
  // Of the others only the names are needed, and there may be thousands.
  std::vector<initdata::Source> sources;
  std::set<bool> has_whole;
  const auto keep = [&](initdata::Source source, const initdata::InputFile&) {
    const bool is_first = has_whole.insert(initdata::is_default_for_peer_pods(source)).second;
    sources.push_back(
        is_first ? std::move(source)
                 : initdata::Source{.workload = source.workload, .annotation = source.annotation});
  };
  initdata::visit_sources(path, workload, {.on_source = keep, .on_warning = print_warning_text});
  initdata::Source source = initdata::only_source(std::move(sources), display_name(path));
  print_warnings(source);
  return source;
}

initdata::Source load_source(std::string_view bytes, const std::string& path,
                             const std::optional<std::string>& workload) {
  initdata::Source source = initdata::read_source(bytes, display_name(path), workload);
  print_warnings(source);
  return source;
}

std::vector<initdata::Source> load_sources(const std::string& path,
                                           const std::optional<std::string>& workload) {
  std::vector<initdata::Source> sources;
  const auto keep = [&](initdata::Source source, const initdata::InputFile&) {
    print_warnings(source);
    sources.push_back(std::move(source));
  };
  initdata::visit_sources(path, workload, {.on_source = keep, .on_warning = print_warning_text});
  return sources;
}

Exit for_each_source(const SourceArgument& argument, BrokenFile broken_file,
                     const OnSource& visit) {
  Exit exit = Exit::kYes;
  initdata::SourceVisitor visitor{.on_warning = print_warning_text};
  visitor.on_source = [&](initdata::Source source, const initdata::InputFile& file) {
    print_warnings(source);
    visit(source, file);
  };
  if (broken_file == BrokenFile::kReadOn || manifest::is_folder(argument.path)) {
    visitor.on_problem = [&](const BadInput& problem) {
      print_message(problem.what());
      exit = Exit::kBadInput;
    };
  }
  initdata::visit_sources(argument.path, argument.workload, visitor);
  return exit;
}

void print_warning(const initdata::Source& source, const std::string& warning) {
  print_warning_text(printable(source.place) + ": " + warning);
}

}  // namespace verbatim::cli
