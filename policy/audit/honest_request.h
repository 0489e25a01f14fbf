#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/model/policy_data.h"
#include "policy/request.h"

namespace verbatim::policy::audit {

// In every request that is made here. It is the pod's id too.
inline constexpr std::string_view kContainerId =
    "c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0";

// Create requests for a container, the most like an honest one first; at
// least one. They are guesses that span Kata's releases, and only the rules can tell which fits.
std::vector<rego::Value> honest_requests(const model::PolicyData& policy_data,
                                         const model::Container& container);

// An exec in the container that `create` makes, with its user and environment.
Request exec_request(const rego::Value& create, std::span<const std::string> arguments);

// `create` with each listed variable once, as Kubernetes would set it.
rego::Value with_honest_environment(const rego::Value& create, const model::PolicyData& policy_data,
                                    const model::Container& container);

// `create` for another container's id.
rego::Value with_other_id(const rego::Value& create);

// The storage that has the guest pull `image` as the root of `create`.
rego::Value pulled_image(const rego::Value& create, std::string_view image);

// `text` with a likely value for each placeholder, in the pod of `create`.
std::string filled_in(std::string_view text, const rego::Value& create);

// The same with each `$(NAME)` filled in too, as the kubelet does. `variable` is as for parts_of().
std::string as_sent(std::string_view value, const model::Container& container,
                    std::optional<std::string_view> variable, const rego::Value& create);

}  // namespace verbatim::policy::audit
