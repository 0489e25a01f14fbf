#pragma once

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
  // They name everything else, and each kustomization, since none is applied.
  std::vector<std::string> warnings;
};

// Whether it ends in .yaml, .yml or .json, in either case.
bool has_manifest_ending(const std::string& path);
// Whether Kustomize would take this file for its folder's kustomization.
bool is_kustomization(const std::string& path);

// Takes the files that `kubectl apply -R` would, by their endings, unless they hold other data.
Folder list_folder(const std::string& path);

}  // namespace verbatim::manifest
