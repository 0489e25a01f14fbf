#pragma once

#include "initdata/source.h"
#include "operations/answer.h"
#include "policy/audit/audit.h"

namespace verbatim::operations {

struct Audited {
  policy::audit::Report report;
  Answer answer;  // kNo if a finding is as severe as the threshold.
};

// What does this policy pin, and what does it leave to the host? Errors name the source.
Audited audit_source(const initdata::Source& source, policy::audit::Severity threshold);

}  // namespace verbatim::operations
