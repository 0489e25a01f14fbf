#pragma once

#include <functional>
#include <string>

#include "pss/change/evidence.h"

namespace verbatim::pss {

// In order. Each is also the name of a label.
inline constexpr std::string_view kStages[] = {"warn", "audit", "enforce"};

// The annotation that names who approved a namespace's enforce label.
inline constexpr std::string_view kApprovedBy = "pod-security-approved-by";

struct Ramp {
  std::string stage;
  Standard standard;
  std::string run_id;
  int latest_version = kNewestVersion;  // The server's, if it is known.
  // For enforce.
  std::string approver;
  std::function<Evidence(const std::string& namespace_name)> evidence_of;

  // Besides those of Workspace::propose(), the status is "set_in_git", "refused", "blocked" or
  // "unknown". Throws only if Git cannot be written.
  Result run(const std::string& namespace_name, const Workspace& workspace) const;
};

// The namespaces that a workspace defines.
Words namespaces_in(const Workspace& workspace);

}  // namespace verbatim::pss
