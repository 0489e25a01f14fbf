#include "policy/audit/finding.h"

#include <array>

#include "policy/finding_types.h"

namespace verbatim::policy::audit {
namespace {

using enum Severity;

constexpr std::array<std::string_view, 4> kSeverityNames = {"info", "low", "medium", "high"};

#define VERBATIM_KIND(type, id, severity, effect, under_guard, summary, ...) \
  FindingKind{id, severity, summary},
constexpr std::array kKinds = {VERBATIM_FINDING_TYPES(VERBATIM_KIND)};

}  // namespace

std::string_view name_of(Severity severity) {
  return kSeverityNames.at(static_cast<size_t>(severity));
}

std::optional<Severity> severity_named(std::string_view name) {
  for (const Severity severity : {kInfo, kLow, kMedium, kHigh}) {
    if (name_of(severity) == name) return severity;
  }
  return std::nullopt;
}

std::span<const FindingKind> finding_kinds() { return kKinds; }

const FindingKind& finding_kind(FindingType type) { return kKinds.at(static_cast<size_t>(type)); }

const FindingKind& finding_kind(std::string_view id) {
  return finding_kind(finding_type_with_id(id));
}

FindingType Finding::type() const { return static_cast<FindingType>(kind - kKinds.data()); }

std::string_view Finding::remedy() const {
  return own_remedy.empty() ? remedy_of(type()) : own_remedy;
}

}  // namespace verbatim::policy::audit
