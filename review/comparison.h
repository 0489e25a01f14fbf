#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "review/meaning.h"
#include "review/page.h"

namespace verbatim::review {

// What the host gains and loses, and then what has changed in what runs. An empty Meaning stands
// for a workload that is new, or gone.
void show_comparison(const Meaning& before, const Meaning& after, Page& page);

// The parts of that which a brief review shares.

inline constexpr std::string_view kNothingEnforced =
    "NOTHING below is known to be enforced: such rules may ignore their data.";

// Unless their name says all.
void show_lines_of_rules(const Meaning& before, const Meaning& after, Page& page);

// By heading, so a container that has only moved is no change. `show_whole` gets a topic that is
// added or removed. By default, each of its facts gets a line.
void show_topics(const std::vector<Topic>& before, const std::vector<Topic>& after, Page& page,
                 const std::function<void(Page::Mark, const Topic&)>& show_whole = {});

// Any change of policy_data that no topic has shown, and the files beside the policy.
void show_rest(const Meaning& before, const Meaning& after, bool have_topics_changed, Page& page);

}  // namespace verbatim::review
