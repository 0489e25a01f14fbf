#include "review/changes.h"

#include <fmt/core.h>

#include <map>

#include "base/escape.h"
#include "review/hunks.h"

namespace verbatim::review {
namespace {

using enum Page::Mark;

constexpr size_t kSmallEdit = 40;
constexpr size_t kLongLine = 1000;

std::string describe(const Edit& edit, std::string_view before) {
  const std::string place = edit.offset + edit.removed.size() == before.size() ? "at the end"
                            : edit.offset == 0                                 ? "at the start"
                                               : fmt::format("after byte {}", edit.offset);
  if (edit.removed.empty()) return fmt::format("adds {} {}", quote(edit.added), place);
  if (edit.added.empty()) return fmt::format("removes {} {}", quote(edit.removed), place);
  return fmt::format("replaces {} with {} {}", quote(edit.removed), quote(edit.added), place);
}

// A few bytes are easy to miss among many that stay.
void point_at_small_edit(std::string_view before, std::string_view after, Page& page) {
  const Edit edit = edit_between(before, after);
  const size_t size = edit.removed.size() + edit.added.size();
  if (size > 0 && size <= kSmallEdit && edit.removed.size() < before.size()) {
    page.line(kRemark, "this " + describe(edit, before));
  }
}

void show_fact(Page::Mark mark, const Fact& fact, Page& page) {
  if (fact.is_text) {
    page.value(mark, fact.label, fact.value);
  } else {
    page.plain_value(mark, fact.label, fact.value);
  }
  if (!fact.remark.empty()) page.aside(mark, "  (" + fact.remark + ')');
}

std::vector<std::string> keys_of(const std::vector<Fact>& facts) {
  std::vector<std::string> keys;
  keys.reserve(facts.size());
  for (const Fact& fact : facts) {
    keys.push_back(
        fmt::format("{}\n{}\n{}\n{}", fact.label, fact.remark, fact.is_text, fact.value));
  }
  return keys;
}

// The facts of a hunk by label, with null for a label that several have.
std::map<std::string_view, const Fact*> by_label(std::span<const Fact> facts) {
  std::map<std::string_view, const Fact*> found;
  for (const Fact& fact : facts) {
    if (!found.emplace(fact.label, &fact).second) found[fact.label] = nullptr;
  }
  return found;
}

}  // namespace

void show_change(const std::vector<std::string>& before, const std::vector<std::string>& after,
                 Page& page) {
  for (const Hunk& hunk : diff(before, after)) {
    for (size_t i = hunk.old_begin; i < hunk.old_end; ++i) page.line(kRemoved, before[i]);
    for (size_t i = hunk.new_begin; i < hunk.new_end; ++i) page.line(kAdded, after[i]);
  }
}

void show_change(const std::vector<Fact>& before, const std::vector<Fact>& after, Page& page) {
  for (const Hunk& hunk : diff(keys_of(before), keys_of(after))) {
    const auto removed = std::span(before).first(hunk.old_end).subspan(hunk.old_begin);
    const auto added = std::span(after).first(hunk.new_end).subspan(hunk.new_begin);
    auto old_facts = by_label(removed);
    auto new_facts = by_label(added);
    for (const Fact& fact : removed) show_fact(kRemoved, fact, page);
    for (const Fact& fact : added) {
      show_fact(kAdded, fact, page);
      const Fact* old = old_facts[fact.label];
      if (old != nullptr && new_facts[fact.label] != nullptr && old->is_text && fact.is_text) {
        point_at_small_edit(old->value, fact.value, page);
      }
    }
  }
}

void show_changed_lines(std::string_view before, std::string_view after, Page& page) {
  const std::vector<std::string> old_lines = lines_in(before);
  const std::vector<std::string> new_lines = lines_in(after);
  for (const Hunk& hunk : diff(old_lines, new_lines)) {
    const bool is_pair = hunk.old_end == hunk.old_begin + 1 && hunk.new_end == hunk.new_begin + 1;
    if (is_pair && old_lines[hunk.old_begin].size() > kLongLine) {
      const std::string& old_line = old_lines[hunk.old_begin];
      const Edit edit = edit_between(old_line, new_lines[hunk.new_begin]);
      page.line(kAdded, fmt::format("line {} {}", hunk.new_end, describe(edit, old_line)));
      continue;
    }
    for (size_t i = hunk.old_begin; i < hunk.old_end; ++i) {
      page.value(kRemoved, std::to_string(i + 1), old_lines[i]);
    }
    for (size_t i = hunk.new_begin; i < hunk.new_end; ++i) {
      page.value(kAdded, std::to_string(i + 1), new_lines[i]);
    }
    if (is_pair) point_at_small_edit(old_lines[hunk.old_begin], new_lines[hunk.new_begin], page);
  }
}

}  // namespace verbatim::review
