#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manifest/object.h"

namespace verbatim::manifest {

// False for "-", which is standard input.
bool is_folder(const std::string& path);

struct Folder {
  // The paths of its manifests, at any depth, in the order of their names.
  std::vector<std::string> manifests;
  // What may hold objects and cannot be read, such as a Helm chart.
  std::vector<BadInput> problems;
  // A warning that names everything else.
  std::optional<std::string> passed_over;
};

// Takes the files that `kubectl apply -R` would, by their endings, unless they hold other data.
Folder list_folder(const std::string& path);

}  // namespace verbatim::manifest
