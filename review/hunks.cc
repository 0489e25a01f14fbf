#include "review/hunks.h"

#include <algorithm>
#include <cstdint>
#include <map>

#include "base/utf8.h"

namespace verbatim::review {
namespace {

// With no more cells than this, the shorter list's length fits a cell.
constexpr size_t kMaxCells = size_t{16} << 20;

// The part of two sequences that lies between their common start and their common end.
template <typename Sequence>
Hunk middle_of(const Sequence& before, const Sequence& after) {
  const auto start = static_cast<size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  Hunk middle = {start, before.size(), start, after.size()};
  while (middle.old_end > start && middle.new_end > start &&
         before[middle.old_end - 1] == after[middle.new_end - 1]) {
    --middle.old_end;
    --middle.new_end;
  }
  return middle;
}

// Equal items get equal numbers, which are quick to compare.
std::vector<size_t> numbered(std::span<const std::string> items,
                             std::map<std::string_view, size_t>& numbers) {
  std::vector<size_t> result;
  result.reserve(items.size());
  for (const std::string& item : items) {
    result.push_back(numbers.emplace(item, numbers.size()).first->second);
  }
  return result;
}

// What lies outside a longest common subsequence. Both lists start at `offset` in their wholes.
std::vector<Hunk> uncommon(const std::vector<size_t>& before, const std::vector<size_t>& after,
                           size_t offset) {
  std::vector<uint16_t> cells((before.size() + 1) * (after.size() + 1));
  const auto common = [&](size_t i, size_t j) -> uint16_t& {
    return cells[i * (after.size() + 1) + j];
  };
  for (size_t i = before.size(); i-- > 0;) {
    for (size_t j = after.size(); j-- > 0;) {
      common(i, j) = before[i] == after[j] ? static_cast<uint16_t>(common(i + 1, j + 1) + 1)
                                           : std::max(common(i + 1, j), common(i, j + 1));
    }
  }
  std::vector<Hunk> hunks;
  for (size_t i = 0, j = 0; i < before.size() || j < after.size();) {
    if (i < before.size() && j < after.size() && before[i] == after[j]) {
      ++i;
      ++j;
      continue;
    }
    if (hunks.empty() || hunks.back().old_end != offset + i) {
      hunks.push_back({offset + i, offset + i, offset + j, offset + j});
    }
    const bool removes =
        j == after.size() || (i < before.size() && common(i + 1, j) >= common(i, j + 1));
    ++(removes ? i : j);
    hunks.back().old_end = offset + i;
    hunks.back().new_end = offset + j;
  }
  return hunks;
}

}  // namespace

std::vector<Hunk> diff(std::span<const std::string> before, std::span<const std::string> after) {
  const Hunk middle = middle_of(before, after);
  before = before.subspan(middle.old_begin, middle.old_end - middle.old_begin);
  after = after.subspan(middle.new_begin, middle.new_end - middle.new_begin);
  if ((before.size() + 1) * (after.size() + 1) > kMaxCells) return {middle};
  std::map<std::string_view, size_t> numbers;
  const std::vector<size_t> old_numbers = numbered(before, numbers);
  return uncommon(old_numbers, numbered(after, numbers), middle.old_begin);
}

std::vector<std::string> lines_in(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

Edit edit_between(std::string_view before, std::string_view after) {
  const auto splits = [](std::string_view text, size_t at) {
    return at < text.size() && utf8::is_continuation(text[at]);
  };
  const Hunk middle = middle_of(before, after);
  size_t start = middle.old_begin;
  while (start > 0 && (splits(before, start) || splits(after, start))) --start;
  size_t more = 0;
  while (splits(before, middle.old_end + more)) ++more;
  return {start, before.substr(start, middle.old_end + more - start),
          after.substr(start, middle.new_end + more - start)};
}

}  // namespace verbatim::review
