#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/rego/value.h"

// The environment that policy_data lists for a container.
namespace verbatim::policy {

// What genpolicy writes for a value that only the cluster knows.
struct Placeholder {
  std::string_view text;
  std::string_view shape;   // A pattern for what Kubernetes puts there.
  std::string_view sample;  // One such value.
};

inline constexpr std::string_view kPodNamePlaceholder = "$(sandbox-name)";
inline constexpr std::string_view kNamespacePlaceholder = "$(sandbox-namespace)";
// Of Microsoft's fork, which has a pattern for each such variable in allow_env_regex_map.
inline constexpr std::string_view kSettingsPlaceholder = "$(validate-from-settings)";

// A stretch of a listed value: fixed text, or one placeholder.
struct Piece {
  std::string_view text;
  const Placeholder* placeholder = nullptr;
};

std::vector<Piece> pieces_of(std::string_view value);
bool has_placeholder(std::string_view value);

struct ListedVariable {
  std::string name;
  // Each "NAME=value" once. An image's comes before the pod's, which replaces it.
  std::vector<std::string> entries;
};

// Whether the stock agent would change the entry's name or value.
bool is_trimmed(std::string_view entry);
std::string as_trimmed(std::string_view entry);

}  // namespace verbatim::policy

#include "compat/policy_data_names.h"
