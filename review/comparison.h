#pragma once

#include "review/meaning.h"
#include "review/page.h"

namespace verbatim::review {

// What the host gains and loses, and then what has changed in what runs. An empty Meaning stands
// for a workload that is new, or gone.
void show_comparison(const Meaning& before, const Meaning& after, Page& page);

}  // namespace verbatim::review
