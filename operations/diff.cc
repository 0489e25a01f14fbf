#include "operations/diff.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/hex.h"
#include "review/comparison.h"

namespace verbatim::operations {
namespace {

using initdata::Source;
using enum review::Page::Mark;

review::Meaning meaning_or_none(const Source* source, policy::audit::ContainerMemory& memory) {
  if (source == nullptr) return {};
  return within(source->place, [&] { return review::meaning_of(*source, memory); });
}

std::string digest_of(const Source& source) {
  return fmt::format("{} {}", name_of(source.algorithm), to_hex(source.digest()));
}

Difference compare(const Source* before, const Source* after) {
  Difference difference = {before, after};
  review::Page& page = difference.page;
  const Source& named = after != nullptr ? *after : *before;
  const std::string name = named.workload.empty() ? "The policy" : named.workload;
  if (before != nullptr && after != nullptr && before->measured == after->measured) {
    page.section(name + " is the same");
    page.line(kSame, digest_of(named));
    return difference;
  }
  review::Page body;
  if (after != nullptr) {
    policy::audit::ContainerMemory memory;
    const review::Meaning old = meaning_or_none(before, memory);
    show_comparison(old, meaning_or_none(after, memory), body);
  }
  // These decide what the hardware reports, and whether today's Kata measures it at all.
  const auto form_of = [](const Source& source) {
    return fmt::format("{}, by {}", source.data ? "init-data" : "a bare policy",
                       name_of(source.algorithm));
  };
  body.section("Form");
  if (before == nullptr || after == nullptr || form_of(*before) != form_of(*after)) {
    if (before != nullptr) body.line(kRemoved, form_of(*before));
    if (after != nullptr) body.line(kAdded, form_of(*after));
  }
  page.section(name + (before == nullptr        ? " is new"
                       : after == nullptr       ? " is gone"
                       : body.changes().empty() ? " means the same, but has another digest"
                                                : " has changed"));
  if (before != nullptr) page.aside(kRemoved, digest_of(*before));
  if (after != nullptr) page.aside(kAdded, digest_of(*after));
  if (!body.changes().empty()) page.append(body);
  return difference;
}

}  // namespace

std::vector<Difference> compare_sources(std::span<const Source> before,
                                        std::span<const Source> after) {
  if (before.size() == 1 && after.size() == 1) return {compare(before.data(), after.data())};
  std::multimap<std::string_view, const Source*> unpaired;
  for (const Source& source : before) unpaired.emplace(source.workload, &source);
  std::vector<Difference> differences;
  for (const Source& source : after) {
    const auto old = unpaired.lower_bound(source.workload);
    const bool is_new = old == unpaired.end() || old->first != source.workload;
    differences.push_back(compare(is_new ? nullptr : unpaired.extract(old).mapped(), &source));
  }
  for (const auto& [name, source] : unpaired) differences.push_back(compare(source, nullptr));
  return differences;
}

}  // namespace verbatim::operations
