// An operator copies settings such as `hostNetwork` from its resource into a pod, and adds others
// that no file shows. So what is set can violate a standard, but what is left out proves nothing.

#include "pss/partial_pod.h"

#include <array>

#include "manifest/typed.h"

namespace verbatim::pss {
namespace {

using manifest::Node;
using manifest::NodePointer;
using Kind = Node::Kind;

constexpr std::string_view kOperatorsContainer = "(the operator's)";

// By its name and its shape, since a resource may use the same name for something else.
bool is_setting(std::string_view key, const Node& value) {
  if (is_among(key, {"hostNetwork", "hostPID", "hostIPC"})) return value.kind == Kind::kScalar;
  if (is_among(key, {"securityContext", "podSecurityContext", "containerSecurityContext"})) {
    return value.kind == Kind::kMapping;
  }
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
                          "containers", "ephemeralContainers", "volumes"}) {
    const NodePointer value = mapping.find(key);
    if (value && is_setting(key, *value)) settings.emplace_back(key, manifest::to_json(*value));
  }
  return settings;
}

Json::Array host_paths_in(const Field& volumes) {
  Json::Array kept;
  for (const Field& volume : volumes.items()) {
    if (!volume["hostPath"]) continue;
    const Json& path = volume["hostPath"].json();
    kept.emplace_back(
        Json::Object{{"name", volume["name"].json()},
                     {"hostPath", path.is_object() ? path : Json(Json::Object{{"path", path}})}});
  }
  return kept;
}

// Operators differ on whether `securityContext` is the pod's or a container's.
Json holder_of(const Json& settings) {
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
      context.emplace_back(name, given[key][name].json());
    }
  }
  Json::Array containers;
  for (const Field& container : given["containers"].items()) containers.push_back(container.json());
  if (containers.empty() || !of_container.empty()) {
    containers.emplace_back(
        Json::Object{{"name", kOperatorsContainer}, {"securityContext", of_container}});
  }
  Json::Object spec = {{"securityContext", of_pod},
                       {"containers", containers},
                       {"volumes", host_paths_in(given["volumes"])}};
  for (const char* key :
       {"hostNetwork", "hostPID", "hostIPC", "initContainers", "ephemeralContainers"}) {
    if (given[key]) spec.emplace_back(key, given[key].json());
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

bool is_admission_rule(const manifest::Object& object) {
  return std::ranges::any_of(
      std::array{".kyverno.io", ".gatekeeper.sh", ".kubewarden.io"},
      [&](const char* group) { return ("." + object.group).ends_with(group); });
}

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
  if (!object.is_custom() || is_admission_rule(object)) return pods;
  object.walk_around_templates([&](const NodePointer& value, const manifest::Trail& trail) {
    if (is_setting(trail.key, *value)) return false;
    Json::Object settings = settings_in(*value);
    if (settings.empty()) return true;
    const std::string place = trail.text();
    const manifest::Workload named = object.part(nullptr, place == "spec" ? "" : place);
    pods.push_back(within(named.full_name(), [&] {
      return partial(named, holder_of(std::move(settings)),
                     "what its operator adds to the pod, since this is no pod template");
    }));
    assume_good_containers(pods.back().pod);
    return true;
  });
  return pods;
}

}  // namespace verbatim::pss
