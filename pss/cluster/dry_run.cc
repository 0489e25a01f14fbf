#include "pss/cluster/dry_run.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/escape.h"
#include "pss/check.h"

namespace verbatim::pss {
namespace {

// The server drops warnings silently from 4,096 characters, and may first cut each to 256.
constexpr size_t kSafeWarningsSize = 4096 - 256;

size_t total_of(const PodCounts& counts) {
  size_t total = 0;
  for (const auto& [reasons, count] : counts) total += count;
  return total;
}

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

}  // namespace

std::optional<Standard> standard_to_ask(Standard wanted, const Labels& labels, int server_version) {
  const auto has = [&](const char* name, std::string_view value) {
    const auto found = labels.find(std::string(kLabelPrefix) + name);
    return found != labels.end() && found->second == value;
  };
  const bool tightens = has("enforce", "privileged") ||
                        (has("enforce", "baseline") && wanted.level == Level::kRestricted);
  if (tightens || !has("enforce-version", wanted.version_name())) return wanted;
  if (wanted.version >= server_version || !changes_checks(wanted.version + 1)) {
    return Standard{wanted.level, wanted.version + 1};
  }
  if (!changes_checks(wanted.version)) return Standard{wanted.level, wanted.version - 1};
  return std::nullopt;
}

DryRun compare_dry_run(const Words& warnings, const PodCounts& expected) {
  static const RE2 pod_line(R"([a-z0-9.-]+(?: \(and (\d{1,9}) other pods?\))?: (.+))");
  PodCounts counts;
  bool has_heading = false;
  for (const std::string& warning : warnings) {
    std::string others;
    std::string reasons;
    if (warning.starts_with("existing pods in namespace ")) {
      has_heading = true;
    } else if (mentions(warning, "only checked against the first")) {
      return {"capped", printable(warning)};
    } else if (mentions(warning, "is exempt from Pod Security")) {
      return {"exempt", printable(warning)};
    } else if (mentions(warning, "PodSecurity") || mentions(warning, "Pod Security")) {
      return {"failed", printable(warning)};
    } else if (has_heading && RE2::FullMatch(warning, pod_line, &others, &reasons)) {
      counts[reasons] += 1 + (others.empty() ? 0 : std::stoul(others));
    }
  }
  if (joined(warnings, "").size() >= kSafeWarningsSize) {
    return {"cut", "the server's warnings reach the size at which it drops the rest"};
  }
  if (counts == expected && has_heading != counts.empty()) return {"agrees"};
  return {"disagrees",
          fmt::format("the server reports {} violating pods and the listing has {}, or their "
                      "reasons differ; a RuntimeClass may be exempt, or pods changed meanwhile",
                      total_of(counts), total_of(expected))};
}

}  // namespace verbatim::pss
