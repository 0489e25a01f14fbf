#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "manifest/node.h"

namespace verbatim::manifest {

// A Kubernetes object that runs pods.
struct Workload {
  std::string kind;
  std::string name;            // metadata.name, or else generateName.
  std::string namespace_name;  // Empty unless the manifest gives one.
  NodePointer object;
  // What holds the pods' `metadata` and `spec`: a Pod itself, or a controller's template.
  NodePointer pod;

  // "Deployment/web", or "shop/Deployment/web" with a namespace.
  std::string full_name() const;
  // True for NAME, KIND/NAME, NAMESPACE/NAME and NAMESPACE/KIND/NAME. KIND ignores case.
  bool is_named(std::string_view wanted) const;
};

struct Manifest {
  std::vector<Workload> workloads;
  // The kinds of the objects that run no pods.
  std::set<std::string> other_kinds;
  // Those objects, each with its kind.
  std::vector<std::pair<std::string, NodePointer>> other_objects;
  std::vector<NodePointer> documents;
};

// Like kubectl, tries JSON on UTF-8 text that opens with a brace, and then YAML. Throws BadInput.
std::vector<NodePointer> read_documents(std::string_view text);

// The objects of a YAML or JSON file, in order, through lists and several documents.
// Throws BadInput.
Manifest read_manifest(std::string_view bytes);

// metadata.annotations[name] of an object or pod template, or nullptr. Throws BadInput.
NodePointer find_annotation(const Node& holder, std::string_view name);

}  // namespace verbatim::manifest
