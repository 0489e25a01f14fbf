#pragma once

#include "initdata/source.h"
#include "policy/audit/audit.h"

namespace verbatim::review {

// The audit of a whole document: its policy, and the settings beside it. Throws
// as the audit does.
policy::audit::Report audit_document(const initdata::Source& source,
                                     const policy::audit::Extras& extras);

}  // namespace verbatim::review
