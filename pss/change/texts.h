#pragma once

#include <string>
#include <vector>

#include "pss/change/workspace.h"
#include "pss/classify/rules.h"

// The Markdown that `fix` writes. Users' text is only ever in code blocks and titles.
namespace verbatim::pss {

// A workload that a change fixes.
struct Fixed {
  const Case* planned;
  const Rendered* before;
  Patch patch;

  bool invalidates_initdata() const;
};

// Without its branch. `still_violating` are the workloads of the same sources that get no fix.
PullRequest fix_request(std::vector<Fixed> fixed, const Words& files, const Words& still_violating);

PullRequest image_issue(const Case& planned);
PullRequest isolation_advice(const Case& planned);

// One line for each setting.
Words lines_of(const Patch& patch);

}  // namespace verbatim::pss
