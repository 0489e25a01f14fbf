#include "review/brief.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/escape.h"
#include "initdata/toml/parser.h"
#include "review/changes.h"
#include "review/comparison.h"
#include "review/hunks.h"
#include "review/waivers.h"

namespace verbatim::review {
namespace {

namespace audit = policy::audit;
using enum Page::Mark;

constexpr size_t kLongestJoinedLine = 78;

// With the containers that each is in.
using Kinds = std::map<const audit::FindingKind*, std::set<std::string>>;

// By their keys, since other rules word the same finding otherwise.
Kinds only_in(const Meaning& one, const Meaning& other) {
  std::set<audit::FindingKey> others;
  for (const Risk& risk : other.findings) others.insert(risk.key);
  Kinds kinds;
  for (const Risk& risk : one.findings) {
    if (others.contains(risk.key)) continue;
    std::set<std::string>& containers = kinds[risk.kind];
    if (!risk.container().empty()) containers.insert(quote(risk.container()));
  }
  return kinds;
}

std::string places_of(const std::set<std::string>& containers) {
  return containers.empty() ? "" : fmt::format(" in {}", fmt::join(containers, ", "));
}

void show_findings(const Meaning& before, const Meaning& after, const Approved& approved,
                   Page& page) {
  const Kinds gained = only_in(after, before);
  const Kinds lost = only_in(before, after);
  std::vector<std::string_view> minor;
  for (const auto& [kind, containers] : gained) {
    if (kind->severity < audit::Severity::kMedium) {
      minor.push_back(kind->id);
    } else {
      page.line(kAdded, fmt::format("{} {}{}: {}", name_of(kind->severity), kind->id,
                                    places_of(containers), kind->summary));
    }
  }
  if (!minor.empty()) page.line(kAdded, fmt::format("minor findings: {}", fmt::join(minor, ", ")));
  std::vector<std::string> gone;
  for (const auto& [kind, containers] : lost) {
    const bool is_all_gone = std::ranges::count(after.findings, kind, &Risk::kind) == 0;
    gone.push_back(std::string(kind->id) + (is_all_gone ? "" : places_of(containers)));
  }
  if (!gone.empty()) {
    page.line(kRemoved, fmt::format("the host loses{}: {}",
                                    approved.old_stays ? ", once the old digest ends" : "",
                                    fmt::join(gone, "; ")));
  }
  if (gained.empty() && lost.empty())
    page.line(kSame, "the host gains and loses nothing that the audit knows of");

  std::set<std::string_view> standing;
  for (const Risk& risk : after.findings) {
    if (needs_waiver(*risk.kind) && !approved.waivers.waiver_of(risk.key))
      standing.insert(risk.kind->id);
  }
  if (standing.empty()) return;
  page.line(kRemark, fmt::format("not fit for a secret: {}", fmt::join(standing, ", ")));
}

void show_rules(const Meaning& before, const Meaning& after, Page& page) {
  if (before.rules != after.rules) {
    page.line(kAdded, after.rules + (before.rules.empty() ? "" : ", in place of " + before.rules));
  }
  if (!after.is_understood) page.line(kRemark, kNothingEnforced);
}

std::string count_of(size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

// Short facts share a line. They are JSON, so none can pass for two.
void show_new_facts(const Topic& topic, bool folds_usual, Page& page) {
  std::vector<Fact> facts = topic.facts;
  std::ranges::stable_sort(facts, {}, [](const Fact& fact) {
    return std::tuple(fact.label != "image", fact.label != "command", fact.label.starts_with('.'));
  });
  std::map<Fact::Usual, size_t> counts;
  std::vector<std::string> short_ones;
  std::vector<Fact> others;
  for (const Fact& fact : facts) {
    const std::string text = fmt::format("{}: {}", fact.label, fact.value);
    if (folds_usual && fact.usual != Fact::Usual::kNo) {
      ++counts[fact.usual];
    } else if (fact.is_text || fact.value.starts_with("[\"") || !fact.remark.empty() ||
               text.size() > kLongestJoinedLine / 3) {
      others.push_back(fact);
    } else if (short_ones.empty() ||
               short_ones.back().size() + text.size() + 2 > kLongestJoinedLine) {
      short_ones.push_back(text);
    } else {
      short_ones.back() += "; " + text;
    }
  }
  show_change({}, others, page);
  show_change({}, short_ones, page);
  if (folds_usual && !topic.missing.empty()) {
    page.line(kRemark, fmt::format("not listed: .{}", fmt::join(topic.missing, ", .")));
  }
  if (counts.empty()) return;
  std::vector<std::string> usual;
  usual.reserve(counts.size());
  for (const auto& [kind, count] : counts) {
    usual.push_back(kind == Fact::Usual::kCapability ? count_of(count, "capability", "capabilities")
                    : kind == Fact::Usual::kMount    ? count_of(count, "mount", "mounts")
                                                     : count_of(count, "setting", "settings"));
  }
  page.line(kSame, fmt::format("genpolicy's defaults: {}", fmt::join(usual, ", ")));
}

std::vector<Topic> without_plain_remarks(std::vector<Topic> topics) {
  for (Topic& topic : topics) {
    for (Fact& fact : topic.facts) {
      if (fact.is_remark_plain) fact.remark.clear();
    }
  }
  return topics;
}

void show_brief_topics(const Meaning& before, const Meaning& after, Page& page) {
  std::vector<Topic> old_topics = without_plain_remarks(before.topics);
  std::vector<Topic> new_topics = without_plain_remarks(after.topics);
  if (after.has_known_rules) {
    // Their name says what these are, and the findings what follows from them.
    std::erase_if(old_topics, [](const Topic& topic) { return topic.is_of_rules; });
    std::erase_if(new_topics, [](const Topic& topic) { return topic.is_of_rules; });
  }
  show_topics(old_topics, new_topics, page, [&](Page::Mark mark, const Topic& topic) {
    if (mark == kAdded) {
      show_new_facts(topic, after.is_understood, page);
    } else {
      page.line(kRemoved, "all of it");
    }
  });
}

}  // namespace

void show_in_brief(const Meaning& before, const Meaning& after, const Approved& approved,
                   Page& page) {
  show_rules(before, after, page);
  show_findings(before, after, approved, page);
  show_lines_of_rules(before, after, page);
  const size_t changes = page.changes().size();
  show_brief_topics(before, after, page);
  show_rest(before, after, page.changes().size() > changes, page);
}

std::vector<std::string> lines_about(const audit::Baseline& waivers) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> groups;
  for (const auto& [pattern, entry] : waivers.entries()) {
    std::vector<std::string> parts;
    for (const auto& part : std::span(pattern).subspan(1)) {
      if (part && !part->empty()) parts.push_back(quote(*part));
    }
    groups[{*pattern[0], entry.reason}].push_back(
        parts.empty() ? "all" : fmt::format("{}", fmt::join(parts, " ")));
  }
  std::vector<std::string> lines;
  lines.reserve(groups.size());
  for (const auto& [key, places] : groups) {
    lines.push_back(
        fmt::format("WAIVED {} for {}: {}", key.first, fmt::join(places, ", "), quote(key.second)));
  }
  return lines;
}

std::string unusual_layout(const initdata::Source& source) {
  if (!source.data) return "";
  const std::string_view text = source.measured;
  const initdata::toml::Tree tree(text);
  std::set<std::string> usual = {"version = \"0.1.0\"\n", "\n", "[data]\n",
                                 fmt::format("algorithm = \"{}\"\n", name_of(source.algorithm))};
  std::map<const char*, size_t> files;
  for (const auto& [key, value] : tree.root().members.at("data")->members) {
    files[value->written.data()] = value->written.size();
    usual.insert({fmt::format("\"{}\" = ...\n", key), fmt::format("'{}' = ...\n", key)});
  }
  std::string layout;
  const char* done = text.data();
  for (const auto& [start, size] : files) {
    layout.append(done, start) += "...";
    done = start + size;
  }
  layout.append(done, text.data() + text.size());
  std::string unusual;
  for (const std::string& line : lines_in(layout)) {
    if (!usual.contains(line)) unusual += line;
  }
  return unusual;
}

}  // namespace verbatim::review
