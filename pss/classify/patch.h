#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manifest/edit.h"
#include "pss/classify/image.h"
#include "pss/pod.h"
#include "pss/standard.h"

namespace verbatim::pss {

// One value in a container's securityContext. Nothing is set on the pod: that would reach injected
// containers too, and genpolicy refuses a pod's seccompProfile.
struct Setting {
  std::string container;
  std::string field;  // Such as "capabilities.drop".
  Json value;

  manifest::Path field_path() const;
};

using Patch = std::vector<Setting>;

// All that a patch may set.
inline constexpr std::string_view kPatchFields[] = {"allowPrivilegeEscalation",
                                                    "capabilities.add",
                                                    "capabilities.drop",
                                                    "runAsNonRoot",
                                                    "runAsUser",
                                                    "seccompProfile.type"};

Json json_of(const Patch& patch);
Patch read_patch(const Field& list);

// From the pod's holder to a container's securityContext.
manifest::Path context_path(const Container& container);

// These throw BadInput for a container that the pod lacks.
std::vector<manifest::Edit> edits_of(const Patch& patch, const Pod& pod);
Json patched(const Json& holder, const Patch& patch);

// Why `patch` must not be proposed, whoever made it. Safe on a terminal.
std::optional<std::string> objection_to(const Patch& patch, const Json& holder,
                                        const Images& images, Standard standard);

// Whether it sets a field that genpolicy writes into a policy, and that the guest compares.
bool changes_policy(const Patch& patch);

bool names_bind_service(const Words& capabilities);

const Image& image_of(const Container& container, const Images& images);
std::optional<int64_t> run_as_user(const Container& container, const Pod& pod);
bool must_be_non_root(const Container& container, const Pod& pod);

// Why a measured pod would stop working if this container got allowPrivilegeEscalation: false.
std::optional<std::string> denial_of_execs(const Container& container, const Pod& pod);

// Whether this init container may prepare a volume in a way that only root can.
bool may_change_ownership(const Container& container, const Pod& pod, const Images& images);

}  // namespace verbatim::pss
