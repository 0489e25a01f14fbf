#pragma once

#include <string>
#include <vector>

#include "policy/audit/audit.h"

namespace verbatim::policy::audit {

// Three lines: the rules, the verdict at `threshold`, and the counts.
std::vector<std::string> verdict_lines(const Report& report, Severity threshold);

// Those, what runs, and the findings that matter. For two containers it fits one screen.
std::vector<std::string> summary_of(const Report& report, Severity threshold);

// The same with every variable and every finding.
std::vector<std::string> details_of(const Report& report, Severity threshold);

// Adds the fields `verdict`, `counts` and `summary`.
void add_summary_json(const Report& report, Severity threshold, Json::Object& object);

}  // namespace verbatim::policy::audit
