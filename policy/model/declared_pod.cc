#include "policy/model/declared_pod.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace verbatim::policy::model {
namespace {

constexpr std::array<std::string_view, 3> kRoles = {"init", "sidecar", "main"};

// Flags are written only where they are set, to keep the policy short.
void add_flag(Json::Object& object, const char* name, bool is_set) {
  if (is_set) object.emplace_back(name, true);
}

bool flag(const Json& object, const char* name) {
  return object.find(name) != nullptr && object.at(name).boolean();
}

Json to_json(const std::vector<DeclaredVariable>& variables) {
  Json::Array list;
  for (const DeclaredVariable& variable : variables) {
    Json::Object object = {{"name", variable.name}};
    if (variable.value) object.emplace_back("value", *variable.value);
    add_flag(object, "may_be_absent", variable.may_be_absent);
    add_flag(object, "optional", variable.is_optional);
    list.emplace_back(std::move(object));
  }
  return list;
}

std::vector<DeclaredVariable> variables_from(const Json& list) {
  std::vector<DeclaredVariable> variables;
  for (const Json& item : list.array()) {
    const Json* value = item.find("value");
    variables.push_back({item.at("name").string(),
                         value == nullptr ? std::nullopt : std::optional(value->string()),
                         flag(item, "may_be_absent"), flag(item, "optional")});
  }
  return variables;
}

}  // namespace

const DeclaredContainer* DeclaredPod::find(std::string_view name) const {
  const auto found = std::ranges::find(containers, name, &DeclaredContainer::name);
  return found == containers.end() ? nullptr : &*found;
}

Json to_json(const std::optional<DeclaredPod>& pod) {
  if (!pod) return {};
  Json::Array containers;
  for (const DeclaredContainer& container : pod->containers) {
    Json::Object object = {{"name", container.name},
                           {"role", kRoles.at(static_cast<size_t>(container.role))},
                           {"env", to_json(container.env)},
                           {"env_from", to_json(container.env_from)}};
    add_flag(object, "unseen_source", container.has_unseen_source);
    add_flag(object, "unseen_optional_source", container.has_unseen_optional_source);
    containers.emplace_back(std::move(object));
  }
  return Json::Object{{"containers", std::move(containers)},
                      {"service_links", pod->has_service_links},
                      {"services", Json::Array(pod->services.begin(), pod->services.end())}};
}

std::optional<DeclaredPod> declared_pod_from(const Json& json) {
  if (json.is_null()) return std::nullopt;
  DeclaredPod pod = {.has_service_links = flag(json, "service_links")};
  for (const Json& name : json.at("services").array()) pod.services.push_back(name.string());
  for (const Json& item : json.at("containers").array()) {
    const auto* role = std::ranges::find(kRoles, item.at("role").string());
    if (role == kRoles.end()) throw BadInput("json_type", "a container has no known role");
    pod.containers.push_back({item.at("name").string(),
                              static_cast<DeclaredContainer::Role>(role - kRoles.begin()),
                              variables_from(item.at("env")), variables_from(item.at("env_from")),
                              flag(item, "unseen_source"), flag(item, "unseen_optional_source")});
  }
  return pod;
}

}  // namespace verbatim::policy::model
