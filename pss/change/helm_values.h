#pragma once

#include <map>
#include <string>
#include <vector>

#include "pss/change/source.h"
#include "pss/classify/patch.h"

namespace verbatim::pss {

// Which of a Helm release's values, its subcharts' included, is each container's securityContext.
class HelmValues {
 public:
  HelmValues(const Repository& repository, const Source& release);

  // Those of a workload, from the start of a file of values.
  std::vector<manifest::Path> paths_of(const Identity& workload) const;

  // Throws BadInput if the chart has no value for one of the containers.
  std::vector<manifest::Edit> edits_of(const Identity& workload, const Patch& patch) const;

 private:
  std::map<Identity, std::map<std::string, manifest::Path>> paths_;  // Then by container.
  std::string failure_;  // Why the chart could not be asked.
};

}  // namespace verbatim::pss
