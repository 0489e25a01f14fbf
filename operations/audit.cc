#include "operations/audit.h"

#include <algorithm>

namespace verbatim::operations {

Audited audit_source(const initdata::Source& source, policy::audit::Severity threshold) {
  policy::audit::Report report = within(
      source.place, [&] { return policy::audit::audit(source.policy, source.disagreements); });
  const bool fails = std::ranges::any_of(
      report.findings, [&](const auto& finding) { return finding.kind->severity >= threshold; });
  return {std::move(report), fails ? Answer::kNo : Answer::kYes};
}

}  // namespace verbatim::operations
