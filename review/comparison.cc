#include "review/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/escape.h"
#include "review/changes.h"

namespace verbatim::review {
namespace {

using enum Page::Mark;
using policy::audit::Severity;

std::vector<Risk> only_in(const Meaning& one, const Meaning& other) {
  std::vector<Risk> risks;
  std::ranges::set_difference(one.findings, other.findings, std::back_inserter(risks));
  return risks;
}

// As in "2 high, 1 low".
std::string counts_of(const std::vector<Risk>& risks) {
  std::map<Severity, size_t, std::greater<>> counts;
  for (const Risk& risk : risks) ++counts[risk.kind->severity];
  std::vector<std::string> texts;
  texts.reserve(counts.size());
  for (const auto& [severity, count] : counts)
    texts.push_back(fmt::format("{} {}", count, name_of(severity)));
  return texts.empty() ? "none" : fmt::format("{}", fmt::join(texts, ", "));
}

void show_findings(const Meaning& before, const Meaning& after, Page& page) {
  const std::vector<Risk> gained = only_in(after, before);
  const std::vector<Risk> lost = only_in(before, after);
  page.section("Audit findings, gained (+) and lost (-)");
  page.line(kSame, gained.empty() && lost.empty()
                       ? "none is gained or lost"
                       : fmt::format("gained: {}; lost: {}", counts_of(gained), counts_of(lost)));
  for (const Risk& risk : gained) page.line(kAdded, risk.text);
  for (const Risk& risk : lost) page.line(kRemoved, risk.text);
  std::vector<std::string_view> high;
  for (const Risk& risk : after.findings) {
    const bool is_new = high.empty() || high.back() != risk.kind->id;
    if (is_new && risk.kind->severity == Severity::kHigh) high.push_back(risk.kind->id);
  }
  if (high.empty()) return;
  page.line(kRemark, fmt::format("high findings after this change: {}", fmt::join(high, ", ")));
}

void show_rules(const Meaning& before, const Meaning& after, Page& page) {
  const bool is_new = before.rules.empty();
  page.section("Rules");
  if (before.rules != after.rules && !is_new) page.line(kRemoved, before.rules);
  if (after.rules.empty()) return;
  page.line(before.rules == after.rules ? kSame : kAdded, after.rules);
  page.line(kSame, after.is_understood
                       ? "Values below are what the policy lists. One is known to be enforced "
                         "only where it says so."
                       : kNothingEnforced);
}

void show_entries(const initdata::Entries& before, const initdata::Entries& after, Page& page) {
  for (const auto& [key, text] : before) {
    if (after.contains(key)) continue;
    page.section("Init-data key " + quote(key) + " (removed)");
    page.value(kRemoved, "text", text);
  }
  for (const auto& [key, text] : after) {
    const auto old = before.find(key);
    page.section("Init-data key " + quote(key) + (old == before.end() ? " (new)" : ""));
    if (old == before.end()) {
      page.value(kAdded, "text", text);
    } else {
      show_changed_lines(old->second, text, page);
    }
  }
}

}  // namespace

void show_lines_of_rules(const Meaning& before, const Meaning& after, Page& page) {
  if (after.rules.empty() || (after.has_known_rules && before.rules != after.rules)) return;
  page.section("Lines of the rules");
  show_changed_lines(before.rules_text, after.rules_text, page);
}

void show_topics(const std::vector<Topic>& before, const std::vector<Topic>& after, Page& page,
                 const std::function<void(Page::Mark, const Topic&)>& show_whole) {
  const std::vector<Fact> none;
  const auto show = [&](Page::Mark mark, const Topic& topic) {
    page.section(topic.heading + (mark == kAdded ? " (new)" : " (removed)"));
    if (show_whole) return show_whole(mark, topic);
    show_change(mark == kAdded ? none : topic.facts, mark == kAdded ? topic.facts : none, page);
  };
  std::map<std::string_view, const Topic*> old_topics;
  for (const Topic& topic : before) old_topics[topic.heading] = &topic;
  for (const Topic& topic : after) {
    if (const auto old = old_topics.extract(topic.heading)) {
      page.section(topic.heading);
      show_change(old.mapped()->facts, topic.facts, page);
    } else {
      show(kAdded, topic);
    }
  }
  for (const auto& [heading, topic] : old_topics) show(kRemoved, *topic);
}

void show_rest(const Meaning& before, const Meaning& after, bool have_topics_changed, Page& page) {
  if (!have_topics_changed && before.data != after.data) {
    page.section("Data");
    page.line(kAdded, "policy_data has changed in its form, as by an empty list or another order");
  }
  show_entries(before.other_entries, after.other_entries, page);
}

void show_comparison(const Meaning& before, const Meaning& after, Page& page) {
  show_findings(before, after, page);
  show_rules(before, after, page);
  show_lines_of_rules(before, after, page);
  const size_t changes = page.changes().size();
  show_topics(before.topics, after.topics, page);
  show_rest(before, after, page.changes().size() > changes, page);
}

}  // namespace verbatim::review
