#pragma once

#include <string>
#include <string_view>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace verbatim::testing {

// The probe's policy is the rules of a published pod, then its own data.
inline std::string probe_rules() {
  const std::string published =
      run_verbatim({"initdata", "extract", "--key", "policy.rego",
                    shared_path("manifests/kata-2025-12-initdata-gpu-pod.yaml")})
          .out;
  return published.substr(0, published.find("policy_data := {")) + "policy_data := ";
}

inline std::string probe_policy() { return probe_rules() + read_shared("probe/policy_data.json"); }

// The six variables, as the data's README gives them in hex.
inline constexpr std::string_view kProbeEntries[] = {
    "T_TRAILING_NL=value\n", "T_TRAILING_SPACES=value   ",    "T_LEADING_WS= \t lead",
    "T_ONLY_WS= \n ",        "T_UNICODE_WS=\u00A0nbsp\u2003", "T_INNER=a \n b",
};

}  // namespace verbatim::testing
