#pragma once

#include <string>
#include <vector>

#include "policy/audit/baseline.h"
#include "review/meaning.h"
#include "review/page.h"

// What show_comparison() says, at a length that people read. Every change of a value is shown. Of a
// new container or pod, what genpolicy always writes is only counted.
namespace verbatim::review {

struct Approved {
  policy::audit::Baseline& waivers;  // Those of the new document.
  bool old_stays = false;            // So the host loses nothing yet.
};

// Adds to the page's current section, and then starts others.
void show_in_brief(const Meaning& before, const Meaning& after, const Approved& approved,
                   Page& page);

// A line for each reason and kind of finding.
std::vector<std::string> lines_about(const policy::audit::Baseline& waivers);

// The lines of init-data that are outside its files, such as comments, but for those that every
// document has. "..." stands for a file.
std::string unusual_layout(const initdata::Source& source);

}  // namespace verbatim::review
