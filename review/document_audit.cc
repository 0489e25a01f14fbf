#include "review/document_audit.h"

#include <algorithm>

#include "review/guest_settings.h"

namespace verbatim::review {

policy::audit::Report audit_document(const initdata::Source& source,
                                     const policy::audit::Extras& extras) {
  policy::audit::Report report = policy::audit::audit(source.policy, source.disagreements, extras);
  if (source.data) check_guest_settings(*source.data, report);
  std::ranges::stable_sort(report.findings, {}, &policy::audit::Finding::kind);
  return report;
}

}  // namespace verbatim::review
