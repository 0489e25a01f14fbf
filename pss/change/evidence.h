#pragma once

#include <chrono>

#include "pss/change/audit_log.h"
#include "pss/change/workspace.h"
#include "pss/cluster/inventory.h"

namespace verbatim::pss {

// Whether a namespace is ready to enforce a standard. The lines are safe on a terminal.
struct Evidence {
  Words violations;  // What would break.
  Words gaps;        // What is not shown.
  Words facts;       // What is.
};

struct AuditPeriod {
  static constexpr std::chrono::days kLength{7};
  // How old the log's last event may be: exports lag.
  static constexpr std::chrono::hours kMaxAge{24};

  verifier::Time now;
  std::chrono::minutes max_gap{60};
};

// Whether `standard` asks less than a stage's two labels, of which either may be empty. A label
// without a version stands for `latest_version`. Throws BadInput.
bool relaxes(Standard standard, const std::string& level, const std::string& version,
             int latest_version);

Evidence weigh_evidence(const Namespace& live, const Inventory& inventory, const AuditLog& log,
                        AuditPeriod period, const Workspace& workspace);

}  // namespace verbatim::pss
