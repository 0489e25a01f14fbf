#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>

#include "policy/agent.h"
#include "policy/audit/audit.h"

namespace verbatim::testing {

// Every example is replayed, so no test passes on a claim that the rules refuse.
inline policy::audit::Report audited(const std::string& text) {
  policy::audit::Report report = policy::audit::audit(text, {});
  const rego::Policy compiled(text);
  for (const auto& finding : report.findings) {
    policy::Agent agent(compiled);
    for (const policy::Request& request : finding.example) {
      EXPECT_TRUE(agent.decide(request).allowed) << finding.kind->id;
    }
    const bool is_claim = finding.detail.find("is allowed") != std::string::npos;
    EXPECT_TRUE(!is_claim || !finding.example.empty()) << finding.kind->id;
  }
  return report;
}

inline bool has(const policy::audit::Report& report, std::string_view id) {
  return std::ranges::any_of(report.findings,
                             [&](const auto& each) { return each.kind->id == id; });
}

using Ids = std::set<std::string_view>;

inline Ids ids_from(policy::audit::Severity least, const policy::audit::Report& report) {
  Ids ids;
  for (const auto& finding : report.findings) {
    if (finding.kind->severity >= least) ids.insert(finding.kind->id);
  }
  return ids;
}

}  // namespace verbatim::testing
