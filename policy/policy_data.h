#pragma once

#include <string>
#include <string_view>

#include "policy/rego/policy.h"
#include "policy/rego/value.h"

// What genpolicy writes after its rules, and what those keep in the agent's state.
namespace verbatim::policy {

inline constexpr std::string_view kPolicyData = "policy_data";

inline constexpr std::string_view kCreateContainer = "CreateContainerRequest";
inline constexpr std::string_view kExecProcess = "ExecProcessRequest";

// Annotations.
inline constexpr std::string_view kContainerName = "io.kubernetes.cri.container-name";
inline constexpr std::string_view kContainerType = "io.kubernetes.cri.container-type";
inline constexpr std::string_view kImageName = "io.kubernetes.cri.image-name";
inline constexpr std::string_view kPodName = "io.kubernetes.cri.sandbox-name";
inline constexpr std::string_view kPodNamespace = "io.kubernetes.cri.sandbox-namespace";

// The value of the rule `policy_data`; undefined if there is none. Throws CannotDecide.
rego::Value policy_data_of(const rego::Policy& policy);
// The same for any rule that needs no request.
rego::Value constant_of(const rego::Policy& policy, std::string_view rule);

}  // namespace verbatim::policy

#include "compat/policy_data_names.h"
