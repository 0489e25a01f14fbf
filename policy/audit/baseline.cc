#include "policy/audit/baseline.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/utf8.h"

namespace verbatim::policy::audit {
namespace {

constexpr uint64_t kFormat = 1;
constexpr std::array<std::string_view, 5> kParts = {"id", "workload", "container", "variable",
                                                    "subject"};

// A misspelt key would otherwise widen its entry.
void require_known_keys(const Json& object, std::span<const std::string_view> keys,
                        std::string_view last) {
  for (const auto& [key, value] : object.object()) {
    if (key == last || std::ranges::count(keys, key) > 0) continue;
    throw BadInput("baseline_key", fmt::format("{} is none of {} and {}", quote_start(key),
                                               fmt::join(keys, ", "), last));
  }
}

Json::Object json_of(const auto& pattern) {
  Json::Object object;
  for (size_t i = 0; i < kParts.size(); ++i) {
    if (pattern[i]) object.emplace_back(kParts[i], *pattern[i]);
  }
  return object;
}

}  // namespace

FindingKey key_of(const Report& report, const Finding& finding, std::string_view workload) {
  return {std::string(finding.kind->id), std::string(workload),
          finding.container ? report.containers.at(*finding.container).name : "",
          finding.variable.value_or(""), finding.subject};
}

Baseline::Baseline(std::string_view bytes, std::span<const std::string_view> other_ids) {
  const Json document = Json::parse(decode_text_file(bytes));
  require_known_keys(document, std::array<std::string_view, 1>{"format"}, "waived");
  if (within("format", [&] { return document.at("format").unsigned_integer(); }) != kFormat) {
    throw BadInput("baseline_format", fmt::format("this release reads only format {}", kFormat));
  }
  size_t index = 0;
  for (const Json& item :
       within("waived", [&]() -> auto& { return document.at("waived").array(); })) {
    within(fmt::format("waived[{}]", index++), [&] {
      require_known_keys(item, kParts, "reason");
      Pattern pattern;
      for (size_t i = 0; i < kParts.size(); ++i) {
        if (const Json* part = item.find(kParts[i])) {
          pattern[i] = within(kParts[i], [&] { return part->string(); });
        }
      }
      const std::string& id = item.at("id").string();
      const bool is_other = std::ranges::count(other_ids, id) > 0;
      if (!is_other && std::ranges::count(finding_kinds(), id, &FindingKind::id) == 0) {
        throw BadInput("baseline_id",
                       "no finding has the id " + quote_start(id) + ", or it can never be waived");
      }
      const std::string reason = within("reason", [&] { return item.at("reason").string(); });
      if (utf8::trim(reason).empty()) throw BadInput("baseline_reason", "the reason is empty");
      // An audit cannot tell whether the others are in use.
      if (!entries_.emplace(pattern, Entry{reason, is_other}).second) {
        throw BadInput("baseline_twice", "an earlier entry names the same finding");
      }
    });
  }
}

std::optional<std::string> Baseline::waiver_of(const FindingKey& key) {
  std::optional<std::string> reason;
  // Each way of leaving out parts after the id. The fullest comes last, and gives the reason.
  for (unsigned given = 0; given < 1U << (kParts.size() - 1); ++given) {
    Pattern pattern = {key[0]};
    for (size_t i = 1; i < kParts.size(); ++i) {
      if ((given >> (i - 1) & 1U) != 0) pattern[i] = key[i];
    }
    const auto found = entries_.find(pattern);
    if (found == entries_.end()) continue;
    found->second.is_used = true;
    reason = found->second.reason;
  }
  return reason;
}

std::optional<std::string> Baseline::waiver_of(const std::string& id, const std::string& subject) {
  return waiver_of({id, "", "", "", subject});
}

void Baseline::waive(Report& report, std::string_view workload) {
  if (entries_.empty()) return;
  for (Finding& finding : report.findings)
    finding.waiver = waiver_of(key_of(report, finding, workload));
}

void Baseline::add(Report& report, std::string_view workload, const std::string& reason) {
  for (Finding& finding : report.findings) {
    if (finding.waiver) continue;
    Pattern pattern;
    std::ranges::copy(key_of(report, finding, workload), pattern.begin());
    add(pattern, reason);
    finding.waiver = reason;
  }
}

void Baseline::add(const Pattern& pattern, const std::string& reason) {
  entries_.emplace(pattern, Entry{reason, true});
}

std::vector<std::string> Baseline::remove_unused(
    const std::optional<std::vector<std::string>>& workloads) {
  std::vector<std::string> removed;
  std::erase_if(entries_, [&](const auto& each) {
    const auto& [pattern, entry] = each;
    const bool was_audited =
        !workloads || (pattern[1] && std::ranges::count(*workloads, *pattern[1]) > 0);
    if (entry.is_used || !was_audited) return false;
    removed.push_back(Json(json_of(pattern)).dump());
    return true;
  });
  return removed;
}

// An entry to a line, in a fixed order, so that a change of the file is easy to review.
std::string Baseline::text() const {
  std::vector<std::string> lines;
  for (const auto& [pattern, entry] : entries_) {
    Json::Object object = json_of(pattern);
    object.emplace_back("reason", entry.reason);
    lines.push_back("\n  " + Json(std::move(object)).dump());
  }
  return fmt::format("{{\"format\": {}, \"waived\": [{}\n]}}\n", kFormat, fmt::join(lines, ","));
}

}  // namespace verbatim::policy::audit
