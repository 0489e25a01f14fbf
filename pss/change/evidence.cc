// A quiet log proves little by itself. It may have holes, predate the label, or leave out writes;
// and it sees only writes, so no steady pod and no monthly CronJob. Each needs its own evidence.

#include "pss/change/evidence.h"

#include <fmt/core.h>

#include "base/escape.h"

namespace verbatim::pss {
namespace {

using std::chrono::minutes;
using verifier::format_time;
using verifier::Time;

constexpr minutes kClockSkew(5);

void weigh_coverage(const AuditLog& log, AuditPeriod period, Time start, Evidence& evidence) {
  Words& gaps = evidence.gaps;
  const std::string span = format_time(log.first()) + " to " + format_time(log.last());
  if (log.first() > start) gaps.push_back("the log covers less than seven days: " + span);
  if (log.last() < period.now - AuditPeriod::kMaxAge) {
    gaps.push_back("the log ends more than a day ago: " + span);
  }
  if (log.last() > period.now + kClockSkew) gaps.push_back("the log ends in the future: " + span);
  const auto [begin, end] = log.longest_gap(start);
  if (end - begin > period.max_gap) {
    gaps.push_back(
        fmt::format("the log has no event from {} to {}", format_time(begin), format_time(end)));
  }
  if (log.last_pod_creation() < start) {
    gaps.emplace_back(
        "the log shows no pod being admitted in any namespace, so it may leave out such requests");
  }
  evidence.facts.push_back(fmt::format(
      "the log has {} events, from {}; its longest gap in the period is {} min (limit {} min)",
      log.events(), span, std::chrono::ceil<minutes>(end - begin).count(), period.max_gap.count()));
}

void weigh_label(const Namespace& live, Standard standard, Time start, Evidence& evidence) {
  if (live.label("audit") != standard.level_name() ||
      live.label("audit-version") != standard.version_name()) {
    evidence.gaps.push_back("the live namespace does not audit " + standard.name());
    return;
  }
  Time since;
  for (const char* name : {"audit", "audit-version"}) {
    const auto found = live.label_times.find(std::string(kLabelPrefix) + name);
    if (found == live.label_times.end()) {
      evidence.gaps.emplace_back("managedFields does not say when the audit labels were set");
      return;
    }
    since = std::max(since, found->second);
  }
  if (since > start) {
    evidence.gaps.push_back(
        fmt::format("the audit labels are known only since {}, so the log must reach {}",
                    format_time(since), format_time(since + AuditPeriod::kLength)));
  }
  evidence.facts.push_back(
      fmt::format("the namespace has audited {} since {}", standard.name(), format_time(since)));
}

void weigh_log(const Namespace& live, Standard standard, const AuditLog& log, AuditPeriod period,
               Evidence& evidence) {
  if (log.events() == 0) {
    evidence.gaps.emplace_back("the log has no events");
    return;
  }
  const Time start = log.last() - AuditPeriod::kLength;
  evidence.facts.push_back(
      fmt::format("the period is {} to {}", format_time(start), format_time(log.last())));
  weigh_coverage(log, period, start, evidence);
  weigh_label(live, standard, start, evidence);
  const AuditLog::Sighting* last = log.last_violation(live.name);
  if (last && last->time >= start) {
    evidence.violations.push_back(fmt::format("at {}, {}", format_time(last->time), last->text));
  } else {
    evidence.facts.emplace_back("no write in the period violated the audit level, dry runs aside");
  }
}

void weigh_workloads(const Namespace& live, Standard standard, const Workspace& workspace,
                     Evidence& evidence) {
  for (const Record& record : live.workloads) {
    evidence.violations.push_back(printable(record.id.full_name()) + " violates in the cluster");
  }
  if (live.status() == "unknown") evidence.gaps.push_back(live.why_unknown());
  if (live.status() == "clean") {
    evidence.facts.push_back(fmt::format(
        "its {} pods and all live templates pass, and the server's dry run agrees", live.pods));
  }
  for (const auto& [source, object] : workspace.objects()) {
    if (object->id.namespace_name != live.name) continue;
    const auto part_violates = [&](const Template& part) {
      return !check(part.pod, standard).empty();
    };
    if (!object->violates(standard) && std::ranges::none_of(object->partial_pods, part_violates)) {
      continue;
    }
    const std::string name = printable(object->id.full_name());
    if (object->is_helm_test) {
      evidence.facts.push_back("warning: `helm test` will fail, since " + name + " violates");
    } else {
      evidence.violations.push_back(name + " violates in Git");
    }
  }
  for (const auto& [source, text] : workspace.problems()) {
    if (source->mentions(workspace.repository(), live.name)) {
      evidence.gaps.push_back("not checked in Git: " + text);
    } else {
      evidence.facts.push_back("warning: not checked in Git: " + text);
    }
  }
}

}  // namespace

bool relaxes(Standard standard, const std::string& level, const std::string& version,
             int latest_version) {
  if (level.empty()) return false;
  const Level old_level = level_named(level);
  const int old_version =
      version_named(version.empty() ? "latest" : version).value_or(latest_version);
  return old_level > standard.level ||
         (old_level == standard.level && old_version > standard.version);
}

Evidence weigh_evidence(const Namespace& live, const Inventory& inventory, const AuditLog& log,
                        AuditPeriod period, const Workspace& workspace) {
  const Standard standard = inventory.standard;
  Evidence evidence;
  // Someone may have set the label by hand, and applying Git would overwrite it.
  if (relaxes(standard, live.label("enforce"), live.label("enforce-version"),
              inventory.server_version)) {
    evidence.violations.push_back("the live enforce labels are stricter or newer than " +
                                  standard.name());
  }
  weigh_log(live, standard, log, period, evidence);
  weigh_workloads(live, standard, workspace, evidence);
  return evidence;
}

}  // namespace verbatim::pss
