#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/model/policy_data.h"

// Where genpolicy lists one thing and an honest runtime sends another. To generate the policy again
// ends none of them. `audit` foresees them and `explain` recognises them, in these same words.
namespace verbatim::policy::model {

struct Disagreement {
  std::string_view problem;
  std::string_view change;
};

inline constexpr Disagreement kExecWithoutNoNewPrivileges = {
    "Kata's Go runtime sends every exec without no-new-privileges, which the policy requires",
    "use an httpGet or tcpSocket probe, or remove allowPrivilegeEscalation: false and run "
    "genpolicy again"};

inline constexpr Disagreement kWorkingFolderIgnored = {
    "genpolicy ignores workingDir, and lists the image's folder",
    "remove workingDir, and set WORKDIR in the image or `cd` in the command; then run genpolicy "
    "again"};

inline constexpr Disagreement kComposedValue = {
    "the kubelet fills in this $(...), and genpolicy's rules take only the text as it is listed",
    "give each field a variable of its own, and join them in a shell, as ${A}:${B}; then run "
    "genpolicy again"};

// Whether a listed value has a placeholder inside other text, or a reference that genpolicy has
// left. `variable` is as for parts_of(), and in an argument any placeholder counts.
bool is_composed(std::string_view value, const Container& container,
                 std::optional<std::string_view> variable);

}  // namespace verbatim::policy::model
