#include "cli/pss/manifest_files.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/output.h"
#include "manifest/folder.h"

namespace verbatim::cli {

ManifestFiles::ManifestFiles(const std::vector<std::string>& arguments) {
  for (const std::string& path : arguments) {
    if (!manifest::is_folder(path)) {
      paths_.push_back(path);
      continue;
    }
    const manifest::Folder folder = manifest::list_folder(path);
    pss::append(paths_, folder.manifests);
    for (const std::string& warning : folder.warnings) print_message("warning: " + warning);
    if (folder.manifests.empty() && folder.problems.empty()) {
      print_message(fmt::format("warning: {}: this folder has no manifest", printable(path)));
    }
    for (const BadInput& problem : folder.problems) report(problem);
  }
}

void ManifestFiles::report(const std::string& path, const pss::ManifestPods& pods) {
  const std::string name = display_name(path);
  if (pods.warning) print_message(fmt::format("warning: {}: {}", printable(name), *pods.warning));
  for (BadInput problem : pods.problems) {
    problem.add_place(name);
    report(problem);
  }
  for (const auto& [kind, count] : pods.unchecked_kinds) unchecked_kinds_[kind] += count;
}

void ManifestFiles::report(const BadInput& problem) {
  print_message(problem.what());
  has_problem_ = true;
}

void ManifestFiles::report_unchecked_kinds() const {
  if (unchecked_kinds_.empty()) return;
  pss::Words counts;
  for (const auto& [kind, count] : unchecked_kinds_) {
    counts.push_back(fmt::format("{} {}", count, printable(kind)));
  }
  print_message("warning: these custom resources show no pod, and are not checked: " +
                pss::joined(counts));
}

}  // namespace verbatim::cli
