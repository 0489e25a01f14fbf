#pragma once

#include <map>
#include <string>
#include <vector>

#include "pss/manifest_pods.h"

namespace verbatim::cli {

// The FILE arguments of `pss check` and `classify`, and what could not be judged in them.
class ManifestFiles {
 public:
  // Replaces each folder with its manifests, and prints what it passes over.
  explicit ManifestFiles(const std::vector<std::string>& arguments);

  const std::vector<std::string>& paths() const { return paths_; }

  // Prints the problems and the warning of one file.
  void report(const std::string& path, const pss::ManifestPods& pods);
  void report(const BadInput& problem);
  // Names the custom resources of all files that were not judged.
  void report_unchecked_kinds() const;

  bool has_problem() const { return has_problem_; }

 private:
  std::vector<std::string> paths_;
  std::map<std::string, size_t> unchecked_kinds_;
  bool has_problem_ = false;
};

}  // namespace verbatim::cli
