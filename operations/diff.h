#pragma once

#include <span>
#include <vector>

#include "initdata/source.h"
#include "review/page.h"

namespace verbatim::operations {

struct Difference {
  // One is null for a workload that is new, or gone.
  const initdata::Source* before;
  const initdata::Source* after;
  review::Page page;
};

// What has changed, in what runs and in what the host can do? Two single documents are compared
// whatever their names, and else the workloads of one name. Errors name the source.
std::vector<Difference> compare_sources(std::span<const initdata::Source> before,
                                        std::span<const initdata::Source> after);

}  // namespace verbatim::operations
