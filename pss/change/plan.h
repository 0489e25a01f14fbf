#pragma once

#include <map>
#include <vector>

#include "pss/change/texts.h"
#include "pss/change/workspace.h"

namespace verbatim::pss {

// Pairs the cases of a plan with what a repository makes. Both outlive it.
class PlanIndex {
 public:
  PlanIndex(const std::vector<Case>& plan, const Workspace& workspace);

  // The objects that `planned` may have been made from.
  std::vector<Workspace::Match> objects_of(const Case& planned) const;

  // The cases that `difference` fixes. Throws BadInput unless each case of its object is a
  // manifest_fix, and gets exactly its own patch.
  std::vector<Fixed> fixed_by(const Workspace::Difference& difference) const;

  // A base may also be applied by itself, without the overlay that gives it a safe image or user.
  // Throws BadInput if the plan suggests so.
  void require_no_direct_use(const manifest::Workload& base) const;

 private:
  using Name = std::pair<std::string, std::string>;  // The kind and the name.

  std::map<Name, std::vector<const Case*>> cases_;
  std::map<Name, std::vector<Workspace::Match>> objects_;
};

// The source may have moved on since the cluster was read, so the plan's patch is never trusted.
// Throws BadInput if `object` can have none.
Patch patch_for(const Case& planned, const Rendered& object);

}  // namespace verbatim::pss
