#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "review/meaning.h"
#include "review/page.h"

// Writing the difference between two things on a page.
namespace verbatim::review {

void show_change(const std::vector<std::string>& before, const std::vector<std::string>& after,
                 Page& page);

void show_change(const std::vector<Fact>& before, const std::vector<Fact>& after, Page& page);

// The changed lines of two texts, by number.
void show_changed_lines(std::string_view before, std::string_view after, Page& page);

}  // namespace verbatim::review
