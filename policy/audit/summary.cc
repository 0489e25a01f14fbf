#include "policy/audit/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/escape.h"
#include "policy/audit/report.h"
#include "policy/finding_types.h"
#include "policy/harden/versions.h"

namespace verbatim::policy::audit {
namespace {

using Lines = std::vector<std::string>;
using enum Severity;

constexpr size_t kScreen = 40;
constexpr size_t kLinesOfContainer = 7;
constexpr size_t kLinesOfFinding = 3;
constexpr size_t kNamesShown = 3;

size_t count_of(const Report& report, Severity severity) {
  return static_cast<size_t>(std::ranges::count_if(report.findings, [&](const Finding& finding) {
    return !finding.waiver && finding.kind->severity == severity;
  }));
}

size_t count_waived(const Report& report) {
  return static_cast<size_t>(std::ranges::count_if(
      report.findings, [](const Finding& finding) { return finding.waiver.has_value(); }));
}

// Returns the number of containers.
size_t add_containers(const Report& report, Lines& lines) {
  std::set<std::optional<size_t>> optional;
  for (const Finding& finding : report.findings) {
    if (finding.type() == FindingType::kEnvOptional) optional.insert(finding.container);
  }
  size_t count = 0;
  const auto add = [&](std::string_view name, Pin pin, std::string_view text) {
    lines.push_back(fmt::format("  {:<13} {:<7} {}", name, name_of(pin), text));
  };
  for (const Container& container : report.containers) {
    if (container.parts.empty()) continue;
    if (count++ == 0) lines.emplace_back();
    lines.push_back("container " + quote(container.name));
    for (const Part& part : container.parts) add(part.name, part.pin, part.text);
    std::map<Pin, size_t> counts;
    for (const Variable& variable : container.variables) ++counts[variable.pin];
    if (counts.empty()) continue;
    Lines texts;
    for (const auto& [pin, number] : counts)
      texts.push_back(fmt::format("{} {}", number, name_of(pin)));
    const bool is_optional =
        optional.contains(static_cast<size_t>(&container - report.containers.data()));
    add("variables", counts.rbegin()->first,
        fmt::format("{}{}", fmt::join(texts, ", "),
                    is_optional ? "; the host may leave some out" : ""));
  }
  return count;
}

// The other files of the init-data, and how far the audit could see.
void add_notes(const Report& report, Lines& lines) {
  const auto kinds_with = [&](Allows wanted) {
    Lines kinds;
    for (const auto& [kind, allows] : report.requests) {
      if (allows == wanted) kinds.emplace_back(kind);
    }
    return fmt::format("{}", fmt::join(kinds, ", "));
  };
  Lines notes = report.settings;
  for (const auto& [allows, words] : {std::pair(Allows::kAlways, "always allowed: "),
                                      {Allows::kNever, "always denied: "},
                                      {Allows::kDepends, "not decided: what else passes as "}}) {
    if (const std::string kinds = kinds_with(allows); !kinds.empty())
      notes.push_back(words + kinds);
  }
  for (const std::string& text : report.undecided) notes.push_back("not decided: " + text);
  if (!notes.empty()) lines.emplace_back();
  lines.insert(lines.end(), notes.begin(), notes.end());
}

// The findings of one kind that no baseline waives.
using Group = std::vector<const Finding*>;

// The first finding's detail, and where else that or another holds.
std::string detail_of(const Report& report, const Group& group) {
  Lines names;
  size_t others = 0;
  for (const Finding* finding : group) {
    if (finding->detail != group[0]->detail || names.size() == kNamesShown) {
      ++others;
    } else if (finding->container) {
      names.push_back(quote_start(report.containers.at(*finding->container).name));
    }
  }
  return fmt::format("{}{}{}", names.empty() ? "" : fmt::format("in {}: ", fmt::join(names, ", ")),
                     group[0]->detail, others == 0 ? "" : fmt::format(" (and {} more)", others));
}

// Those that get lines of their own, and the ids of the rest.
std::pair<std::vector<Group>, std::set<const FindingKind*>> groups_of(const Report& report,
                                                                      Severity threshold) {
  const auto is_open = [&](FindingType type) {
    return std::ranges::any_of(report.findings, [&](const Finding& finding) {
      return !finding.waiver && finding.type() == type;
    });
  };
  // Where the host may create any container, what it can change in one is no news.
  const bool has_any_container = is_open(FindingType::kContainerAny);
  const Severity least = fails(report, kMedium) ? kMedium : std::min(threshold, kMedium);
  std::vector<Group> groups;
  std::set<const FindingKind*> rest;
  for (const Finding& finding : report.findings) {
    if (finding.waiver) continue;
    if (finding.kind->severity < least || (has_any_container && finding.container)) {
      rest.insert(finding.kind);
      continue;
    }
    if (groups.empty() || groups.back()[0]->kind != finding.kind) groups.emplace_back();
    groups.back().push_back(&finding);
  }
  return {groups, rest};
}

// In `room` lines: the first kinds whole, the next ones in a line each, and then only ids.
void add_findings(const Report& report, Severity threshold, size_t room, Lines& lines) {
  auto [groups, rest] = groups_of(report, threshold);
  for (size_t i = 0; i < groups.size(); ++i) {
    const Finding& first = *groups[i][0];
    if (room == 0) {
      rest.insert(first.kind);
      continue;
    }
    lines.push_back(fmt::format("{:<6}  {}: {}", name_of(first.kind->severity), first.kind->id,
                                first.kind->summary));
    const bool is_whole = room >= kLinesOfFinding + (groups.size() - i - 1);
    room -= is_whole ? kLinesOfFinding : 1;
    if (is_whole) {
      lines.push_back("          " + detail_of(report, groups[i]));
      lines.push_back(fmt::format("          remedy: {}", first.remedy()));
    } else {
      lines.back() += fmt::format("; {}", first.remedy());
    }
  }
  Lines ids;
  for (const FindingKind* kind : rest) ids.emplace_back(kind->id);
  if (ids.empty()) return;
  lines.push_back(
      fmt::format("{:<6}  {}", groups.empty() ? "minor" : "also", fmt::join(ids, ", ")));
}

}  // namespace

Lines verdict_lines(const Report& report, Severity threshold) {
  Lines counts;
  for (const Severity severity : {kHigh, kMedium, kLow, kInfo}) {
    counts.push_back(fmt::format("{} {}", count_of(report, severity), name_of(severity)));
  }
  if (count_waived(report) > 0) counts.push_back(fmt::format("{} waived", count_waived(report)));
  return {report.rules ? describe(*report.rules) : "no policy",
          fmt::format("verdict: {}, with --fail-on {}", fails(report, threshold) ? "FAIL" : "pass",
                      name_of(threshold)),
          fmt::format("findings: {}", fmt::join(counts, ", "))};
}

Lines summary_of(const Report& report, Severity threshold) {
  Lines lines = verdict_lines(report, threshold);
  const size_t containers = add_containers(report, lines);
  add_notes(report, lines);
  if (report.findings.empty()) return lines;
  lines.emplace_back();
  // More containers make it longer, and leave the findings the room that they have with two.
  const size_t beyond_two = containers > 2 ? (containers - 2) * kLinesOfContainer : 0;
  const size_t taken = lines.size() - std::min(beyond_two, lines.size()) + 2;
  add_findings(report, threshold, kScreen - std::min(taken, kScreen - kLinesOfFinding), lines);
  lines.emplace_back("--verbose shows every variable and finding");
  return lines;
}

Lines details_of(const Report& report, Severity threshold) {
  Lines lines = verdict_lines(report, threshold);
  add_containers(report, lines);
  add_notes(report, lines);
  const Lines details = lines_of(report);
  lines.insert(lines.end(), details.begin() + 1, details.end());
  return lines;
}

void add_summary_json(const Report& report, Severity threshold, Json::Object& object) {
  Json::Object counts;
  for (const Severity severity : {kHigh, kMedium, kLow, kInfo}) {
    counts.emplace_back(name_of(severity), count_of(report, severity));
  }
  counts.emplace_back("waived", count_waived(report));
  const Lines lines = summary_of(report, threshold);
  object.emplace_back("verdict", fails(report, threshold) ? "fail" : "pass");
  object.emplace_back("counts", std::move(counts));
  object.emplace_back("summary", Json::Array(lines.begin(), lines.end()));
}

}  // namespace verbatim::policy::audit
