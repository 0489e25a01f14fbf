#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/rego/value.h"

namespace verbatim::policy::audit {

// Whether the policy lists the image's layers, as those from before guest pull do.
bool has_layers(const rego::Value& container);

// Create requests for an item of policy_data.containers, the most like an honest one first; at
// least one. They are guesses that span Kata's releases, and only the rules can tell which fits.
std::vector<rego::Value> made_up_requests(const rego::Value& policy_data,
                                          const rego::Value& container);

// `create` with each listed variable once, as Kubernetes would set it.
rego::Value with_honest_environment(const rego::Value& create, const rego::Value& policy_data,
                                    const rego::Value& container);

// `create` for another container's id.
rego::Value with_other_id(const rego::Value& create);

// The storage that has the guest pull `image` as the root of `create`.
rego::Value pulled_image(const rego::Value& create, std::string_view image);

// `text` with a likely value for each placeholder, in the pod of `create`.
std::string filled_in(std::string_view text, const rego::Value& create);

}  // namespace verbatim::policy::audit
