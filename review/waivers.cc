#include "review/waivers.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "policy/finding_types.h"
#include "review/document_audit.h"

namespace verbatim::review {
namespace {

namespace audit = policy::audit;
using audit::Baseline;
using policy::FindingType;

constexpr std::string_view kWeakening[] = {
    "cmdline_unknown",    "cmdline_weakens", "devices_not_appraised",
    "event_log_unusable", "sept_ve_enabled", "service_td",
    "shim_absent",        "shim_unknown",    "trailing_bytes"};

constexpr FindingType kVoiding[] = {FindingType::kContainerAny,     FindingType::kExecAny,
                                    FindingType::kHooksAllowed,     FindingType::kSandboxUnchecked,
                                    FindingType::kStorageUnchecked, FindingType::kDeviceUnchecked,
                                    FindingType::kSwapAllowed};

void require_waivable(const audit::FindingKind& kind) {
  if (needs_waiver(kind) && can_be_waived(audit::Finding{&kind}.type())) return;
  throw BadInput("waiver_void", fmt::format("{} cannot be waived: {}", kind.id,
                                            needs_waiver(kind) ? kind.summary : "it is not high"));
}

}  // namespace

bool needs_waiver(const audit::FindingKind& kind) {
  return kind.severity == audit::Severity::kHigh;
}

bool can_be_waived(FindingType type) {
  return effect_of(type) != policy::Effect::kVoidsPolicy &&
         effect_of(type) != policy::Effect::kMayVoidPolicy &&
         std::ranges::count(kVoiding, type) == 0;
}

bool weakens_guest(std::string_view id) { return std::ranges::count(kWeakening, id) > 0; }

Baseline read_baseline(std::string_view bytes) {
  Baseline baseline(bytes, kWeakening);
  if (baseline.waiver_of("cmdline_unknown", "")) {
    throw BadInput("baseline_subject",
                   "an unknown parameter may void a guest, so cmdline_unknown needs its subject");
  }
  return baseline;
}

Baseline waivers_for(const initdata::Source& source, Baseline& baseline) {
  Baseline waivers;
  if (baseline.entries().empty()) return waivers;
  audit::Report report = audit_document(source, {});
  baseline.waive(report, source.workload);
  for (const audit::Finding& finding : report.findings) {
    if (!finding.waiver || !needs_waiver(*finding.kind)) continue;
    require_waivable(*finding.kind);
    Baseline::Pattern pattern;
    std::ranges::copy(key_of(report, finding, ""), pattern.begin());
    waivers.add(pattern, *finding.waiver);
  }
  return waivers;
}

// Some of a guest's findings show only in its evidence, so these stay as they were written.
Baseline waivers_for_guest(const Baseline& baseline) {
  Baseline waivers;
  for (const auto& [pattern, entry] : baseline.entries()) {
    if (weakens_guest(*pattern[0])) waivers.add(pattern, entry.reason);
  }
  return waivers;
}

void require_stored_waivers(std::string_view text, bool is_for_guest) {
  const Baseline waivers = read_baseline(text);
  bool is_canonical = waivers.text() == text && !waivers.entries().empty();
  for (const auto& [pattern, entry] : waivers.entries()) {
    is_canonical &= weakens_guest(*pattern[0]) == is_for_guest;
    if (weakens_guest(*pattern[0])) continue;
    require_waivable(audit::finding_kind(*pattern[0]));
    is_canonical &=
        std::ranges::count(pattern, std::optional<std::string>()) == 0 && pattern[1] == "";
  }
  if (!is_canonical) throw BadInput("not_canonical", "they are not as `gate propose` writes them");
}

}  // namespace verbatim::review
