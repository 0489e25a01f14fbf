#include "policy/regex/code_set.h"

#include <algorithm>
#include <utility>

namespace verbatim::regex {

CodeSet::CodeSet(std::vector<CodeRange> ranges) : ranges_(std::move(ranges)) {
  std::ranges::sort(ranges_, {}, &CodeRange::first);
  size_t kept = 0;
  for (const CodeRange range : ranges_) {
    if (kept > 0 && range.first <= ranges_[kept - 1].last + 1) {
      ranges_[kept - 1].last = std::max(ranges_[kept - 1].last, range.last);
    } else {
      ranges_[kept++] = range;
    }
  }
  ranges_.resize(kept);
}

bool CodeSet::contains(char32_t code) const {
  const auto range = std::ranges::lower_bound(ranges_, code, {}, &CodeRange::last);
  return range != ranges_.end() && range->first <= code;
}

size_t CodeSet::count() const {
  size_t total = 0;
  for (const CodeRange range : ranges_) total += range.last - range.first + 1;
  return total;
}

CodeSet CodeSet::operator~() const {
  CodeSet gaps;
  char32_t next = 0;
  for (const CodeRange range : ranges_) {
    if (range.first > next) {
      gaps.ranges_.push_back(
          {next, range.first == kAfterSurrogates ? kBeforeSurrogates : char32_t{range.first - 1}});
    }
    next = range.last == kBeforeSurrogates ? kAfterSurrogates : char32_t{range.last + 1};
  }
  if (next <= kLastCode) gaps.ranges_.push_back({next, kLastCode});
  return gaps;
}

CodeSet CodeSet::operator|(const CodeSet& other) const {
  std::vector<CodeRange> both = ranges_;
  both.insert(both.end(), other.ranges_.begin(), other.ranges_.end());
  return CodeSet(std::move(both));
}

CodeSet CodeSet::operator&(const CodeSet& other) const {
  CodeSet shared;
  auto left = ranges_.begin();
  auto right = other.ranges_.begin();
  while (left != ranges_.end() && right != other.ranges_.end()) {
    const CodeRange overlap{std::max(left->first, right->first), std::min(left->last, right->last)};
    if (overlap.first <= overlap.last) shared.ranges_.push_back(overlap);
    ++(left->last < right->last ? left : right);
  }
  return shared;
}

}  // namespace verbatim::regex
