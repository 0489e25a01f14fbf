// An operator copies settings such as `hostNetwork` from its resource into a pod, and adds others
// that no file shows. So what is set can violate a standard, but what is left out proves nothing.

#include "pss/partial_pod.h"

#include "base/names.h"
#include "manifest/typed.h"

namespace verbatim::pss {
namespace {

using manifest::Node;
using manifest::NodePointer;
using Kind = Node::Kind;

constexpr std::string_view kOperators = "(the operator's)";

// By its name and its shape, since a resource may use the same name for something else.
bool is_setting(std::string_view key, const Node& value) {
  if (is_among(key, {"hostNetwork", "hostPID", "hostIPC"})) return value.kind == Kind::kScalar;
  if (is_among(key, {"securityContext", "podSecurityContext", "containerSecurityContext"})) {
    return value.kind == Kind::kMapping;
  }
  if (key == "hostPort")
    return number_in(value.text).value_or(0) > 0 && !manifest::to_json(value).is_string();
  if (key == "hostPath") return value.text.starts_with('/') || value.find("path");
  if (value.kind != Kind::kSequence || value.children.empty()) return false;
  if (is_among(key, kContainerLists)) return value.children[0]->kind == Kind::kMapping;
  return key == "volumes" && std::ranges::any_of(value.children, [](const NodePointer& volume) {
           return volume->find("hostPath") != nullptr;
         });
}

Json::Object settings_in(const Node& mapping) {
  Json::Object settings;
  for (const char* key : {"hostNetwork", "hostPID", "hostIPC", "securityContext",
                          "podSecurityContext", "containerSecurityContext", "initContainers",
                          "containers", "ephemeralContainers", "volumes", "hostPort", "hostPath"}) {
    const NodePointer value = mapping.find(key);
    if (value && is_setting(key, *value)) settings.emplace_back(key, manifest::to_json(*value));
  }
  return settings;
}

Json::Array host_paths_in(const Field& settings) {
  std::vector<Field> volumes = settings["volumes"].items();
  volumes.push_back(settings);
  Json::Array kept;
  for (const Field& volume : volumes) {
    if (!volume["hostPath"]) continue;
    const Json& path = volume["hostPath"].json();
    kept.emplace_back(
        Json::Object{{"name", volume["name"] ? volume["name"].json() : Json(kOperators)},
                     {"hostPath", path.is_object() ? path : Json(Json::Object{{"path", path}})}});
  }
  return kept;
}

// A chart's values may have `runAsUser: auto`, which only its templates understand.
bool is_in_kubernetes_terms(const std::string& key, const Json& value) {
  const Json::Object spec = {{key, value}, {"containers", Json::Array(1, Json::Object())}};
  try {
    read_pod(Json::Object{{"spec", spec}});
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

// Operators differ on whether `securityContext` is the pod's or a container's. The names of
// settings that cannot be judged go to `unread`.
Json holder_of(const Json& settings, Words& unread) {
  const Field given(settings);
  Json::Object of_pod;
  Json::Object of_container;
  for (const char* key : {"containerSecurityContext", "podSecurityContext", "securityContext"}) {
    const bool is_shared = key == std::string_view("securityContext");
    for (const std::string& name : given[key].keys()) {
      const bool is_containers =
          key[0] == 'c' || (is_shared && given["podSecurityContext"]) ||
          is_among(name, {"allowPrivilegeEscalation", "capabilities", "privileged", "procMount"});
      Json::Object& context = is_containers ? of_container : of_pod;
      if (std::ranges::count(context, name, &Json::Object::value_type::first) > 0) continue;
      const Json& value = given[key][name].json();
      if (is_in_kubernetes_terms("securityContext", Json::Object{{name, value}})) {
        context.emplace_back(name, value);
      } else {
        unread.push_back(std::string(key) + "." + name);
      }
    }
  }
  Json::Array containers;
  for (const Field& container : given["containers"].items()) containers.push_back(container.json());
  Json::Array ports;
  if (given["hostPort"]) ports.emplace_back(Json::Object{{"hostPort", given["hostPort"].json()}});
  if (containers.empty() || !of_container.empty() || !ports.empty()) {
    containers.emplace_back(
        Json::Object{{"name", kOperators}, {"securityContext", of_container}, {"ports", ports}});
  }
  Json::Object spec = {
      {"securityContext", of_pod}, {"containers", containers}, {"volumes", host_paths_in(given)}};
  for (const char* key : {"initContainers", "ephemeralContainers"}) {
    if (given[key]) spec.emplace_back(key, given[key].json());
  }
  for (const char* key : {"hostNetwork", "hostPID", "hostIPC"}) {
    if (!given[key]) continue;
    if (is_in_kubernetes_terms(key, given[key].json())) {
      spec.emplace_back(key, given[key].json());
    } else {
      unread.emplace_back(key);
    }
  }
  return Json::Object{{"spec", spec}};
}

// A container takes these from its pod.
void assume_a_good_pod(Pod& pod) {
  if (!pod.security.run_as_non_root) pod.security.run_as_non_root = true;
  if (!pod.security.seccomp_type) pod.security.seccomp_type = "RuntimeDefault";
}

void assume_good_containers(Pod& pod) {
  for (Container& container : pod.containers) {
    SecurityContext& security = container.security;
    if (!security.allow_privilege_escalation) security.allow_privilege_escalation = false;
    if (security.drop.empty()) security.drop = {"ALL"};
  }
}

Template partial(const manifest::Workload& named, Json holder, std::string unchecked) {
  Pod pod = read_pod(holder);
  assume_a_good_pod(pod);
  return {{named.namespace_name, named.kind, named.name},
          std::move(holder),
          std::move(pod),
          std::move(unchecked)};
}

}  // namespace

bool is_ephemeral_patch(const manifest::Object& object) {
  if (object.is_custom() || !is_among(object.kind, {manifest::kEphemeralPatch, "Pod"}))
    return false;
  const NodePointer spec = object.node->find("spec");
  return spec && spec->find("ephemeralContainers") && !spec->find("containers");
}

std::vector<Template> partial_pods_of(const manifest::Object& object) {
  std::vector<Template> pods;
  if (is_ephemeral_patch(object)) {
    pods.push_back(within(object.full_name(), [&] {
      return partial(object.part(nullptr), manifest::to_json(*object.node),
                     "the pod that these ephemeral containers join, whose settings they inherit");
    }));
  }
  if (!object.is_custom() || object.is_admission_rule()) return pods;
  object.walk_around_templates([&](const NodePointer& value, const manifest::Trail& trail) {
    if (is_setting(trail.key, *value)) return false;
    Json::Object settings = settings_in(*value);
    if (settings.empty()) return true;
    const std::string place = trail.text();
    const manifest::Workload named = object.part(nullptr, place == "spec" ? "" : place);
    pods.push_back(within(named.full_name(), [&] {
      Words unread;
      Json holder = holder_of(std::move(settings), unread);
      std::string unchecked = "what its operator adds to the pod, since this is no pod template";
      if (!unread.empty())
        unchecked += "; and values that a pod could not have, in " + listed(unread);
      return partial(named, std::move(holder), unchecked);
    }));
    assume_good_containers(pods.back().pod);
    return true;
  });
  return pods;
}

}  // namespace verbatim::pss
