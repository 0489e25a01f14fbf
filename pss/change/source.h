#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pss/change/repository.h"
#include "pss/manifest_pods.h"

namespace verbatim::pss {

// An object as it would be applied.
struct Rendered {
  Identity id;
  // For a workload, its pods' spec and the annotations that read_pod() reads. For a Secret null, as
  // charts make those at random. Otherwise the whole object.
  Json body;
  bool is_workload = false;
  bool is_helm_test = false;
  std::string problem;                 // Why its pods cannot be judged. Safe on a terminal.
  std::vector<Template> partial_pods;  // Of a custom resource. They are judged, but not fixed.

  // Whether it is a workload whose whole pod does.
  bool violates(Standard standard) const;
};

using Rendering = std::vector<Rendered>;

// Something in a repository that makes Kubernetes objects. Paths are from its root.
struct Source {
  enum class Kind { kManifest, kKustomization, kHelmRelease };

  Kind kind = Kind::kManifest;
  std::string path;  // The file, the kustomization's folder, or the chart.
  // What may be edited: the file, all the resources, or the values in rising precedence.
  Words files;
  std::string release;
  std::string namespace_name;
  std::string problem;  // Why it cannot be rendered, if that is known. Safe on a terminal.

  // `path`, or "." for the root.
  std::string place() const { return path.empty() ? "." : path; }

  // From the scratch copy, with one more file of values. Throws BadInput and CannotDecide.
  Rendering render(const Repository& repository, const std::string& more_values = "") const;

  // What Helm prints for a release, with more options.
  std::string helm_template(const Repository& repository, const Words& options) const;

  // For one that cannot be rendered: whether its files or its folder have a namespace's name.
  bool mentions(const Repository& repository, const std::string& name) const;
};

// Each kustomization that is `named` or that no other includes, and each YAML or JSON file that is
// `named` or outside kustomizations and charts.
std::vector<Source> find_sources(const Repository& repository, const Words& named);

// From NAMESPACE/RELEASE=CHART[,VALUES...]. Throws BadInput.
Source helm_release(std::string_view description, const Repository& repository);

// `path` without "." and "..", and empty for the root.
std::string normal_path(const std::string& path);

}  // namespace verbatim::pss
