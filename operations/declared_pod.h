#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "initdata/source.h"
#include "manifest/workload.h"
#include "policy/model/declared_pod.h"

namespace verbatim::operations {

// What a manifest's file says of each of its pods, with its ConfigMaps, Secrets and Services.
class DeclaredPods {
 public:
  explicit DeclaredPods(const manifest::Manifest& manifest);

  // Nothing for a source that is in no manifest, or whose pod has no spec. Throws BadInput.
  std::optional<policy::model::DeclaredPod> of(const initdata::Source& source) const;

 private:
  using Objects = std::multimap<std::string, manifest::NodePointer>;  // By "Kind/name".

  class Reader;

  std::multimap<std::string, manifest::Workload> workloads_;  // By full name.
  Objects objects_;
};

}  // namespace verbatim::operations
