#include "compat/model.h"

namespace verbatim::policy {

bool is_pause_container(const rego::Value& container) {
  return compat::with_only(container).containers[0].is_pause;
}

std::string container_name(const rego::Value& container) {
  return compat::with_only(container).containers[0].name;
}

std::vector<ListedVariable> listed_variables(const rego::Value& container) {
  return compat::with_only(container).containers[0].process.variables;
}

const rego::Value& pattern_in_settings(const rego::Value& policy_data, std::string_view name) {
  return policy_data["request_defaults"][kCreateContainer]["allow_env_regex_map"][name];
}

}  // namespace verbatim::policy
