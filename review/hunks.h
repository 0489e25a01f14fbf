#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::review {

// The items [old_begin, old_end) give way to [new_begin, new_end).
struct Hunk {
  size_t old_begin, old_end, new_begin, new_end;
};

// Applying the hunks to `before` always gives `after`. They are the smallest such, unless both
// lists are very long. Git's diff would not do: its output varies with its version.
std::vector<Hunk> diff(std::span<const std::string> before, std::span<const std::string> after);

// Each line with its newline, so that they add up to `text`.
std::vector<std::string> lines_in(std::string_view text);

// Where two texts differ: all but a common start and end, which are whole characters.
struct Edit {
  size_t offset;
  std::string_view removed;
  std::string_view added;
};

Edit edit_between(std::string_view before, std::string_view after);

}  // namespace verbatim::review
