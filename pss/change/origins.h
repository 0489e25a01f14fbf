#pragma once

#include <map>
#include <string>
#include <vector>

#include "pss/change/helm_values.h"
#include "pss/change/workspace.h"

namespace verbatim::pss {

// A part of a committed file: a pod template, or a Helm value.
struct Site {
  std::string file;
  manifest::Path path;

  bool operator==(const Site&) const = default;
};

// Guesses where rendered workloads are written. Each file is read once.
class Origins {
 public:
  // A pod template of a manifest, or of a kustomization's resource.
  struct Written {
    Site site;
    manifest::Workload workload;
  };

  explicit Origins(const Repository& repository) : repository_(repository) {}

  // Those that it may be made from, the likeliest first. None for a Helm release.
  std::vector<const Written*> templates_of(Workspace::Match match);
  const HelmValues& values_of(const Source& release);

  // The likeliest template, or the Helm values of all its containers.
  std::vector<Site> sites_of(Workspace::Match match);

 private:
  const std::vector<Written>& written_in(const std::string& file);

  const Repository& repository_;
  std::map<std::string, std::vector<Written>> files_;
  std::map<const Source*, HelmValues> releases_;
};

}  // namespace verbatim::pss
