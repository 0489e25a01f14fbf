#include "manifest/object.h"

#include <algorithm>
#include <initializer_list>
#include <set>

namespace verbatim::manifest {
namespace {

using Kind = Node::Kind;
using Keys = std::initializer_list<std::string_view>;
using Enter = std::function<bool(const NodePointer&, const Trail&)>;

// Longer than any name that Kubernetes takes. It bounds what aliases can make of one long name.
constexpr size_t kMaxNameSize = 1024;

// With ".k8s.io". Kubernetes' other groups have no dot, which a custom resource's must have.
constexpr std::string_view kDottedGroups[] = {"admissionregistration",
                                              "apiextensions",
                                              "apiregistration",
                                              "certificates",
                                              "coordination",
                                              "discovery",
                                              "events",
                                              "flowcontrol.apiserver",
                                              "networking",
                                              "node",
                                              "rbac.authorization",
                                              "resource",
                                              "scheduling",
                                              "storage"};

constexpr std::string_view kControllers[] = {"CronJob",
                                             "DaemonSet",
                                             "Deployment",
                                             "Job",
                                             "PodTemplate",
                                             "ReplicaSet",
                                             "ReplicationController",
                                             "StatefulSet"};

constexpr std::string_view kAdmissionGroups[] = {".kyverno.io", ".gatekeeper.sh", ".kubewarden.io"};

std::string name_at(const NodePointer& mapping, std::string_view key) {
  const NodePointer value = mapping ? mapping->find(key, Kind::kScalar) : nullptr;
  if (!value) return "";
  if (value->text.size() > kMaxNameSize) {
    throw value->error("manifest_name", std::string(key) + " is too long for Kubernetes");
  }
  return value->text;
}

NodePointer mapping_at(NodePointer node, Keys path) {
  for (const std::string_view key : path) {
    if (node) node = node->find(key, Kind::kMapping);
  }
  return node;
}

// Unlike mapping_at(), for shapes that nothing prescribes.
NodePointer anything_at(NodePointer node, Keys path) {
  for (const std::string_view key : path) {
    if (node) node = node->find(key);
  }
  return node;
}

// A repeated or overridden key is entered too, so nothing is missed whichever value wins.
void walk_inside(const Node& node, const Trail& trail, const Enter& enter) {
  const bool is_mapping = node.kind == Kind::kMapping;
  for (size_t i = is_mapping ? 1 : 0; i < node.children.size(); i += is_mapping ? 2 : 1) {
    const NodePointer& value = node.children[i];
    if (is_mapping && node.children[i - 1]->kind == Kind::kMergeKey) {
      for (const NodePointer& merged :
           value->kind == Kind::kSequence ? value->children : std::vector{value}) {
        walk_inside(*merged, trail, enter);
      }
      continue;
    }
    const Trail inner{&trail, is_mapping ? std::string_view(node.children[i - 1]->text) : "", i};
    if (trail.parent == nullptr && inner.key == "status") continue;
    if (enter(value, inner)) walk_inside(*value, inner, enter);
  }
}

NodePointer built_in_template(const Object& object) {
  if (object.kind == "Pod") return object.node;
  if (object.kind == "PodTemplate") return mapping_at(object.node, {"template"});
  if (object.kind != "CronJob") return mapping_at(object.node, {"spec", "template"});
  return mapping_at(object.node, {"spec", "jobTemplate", "spec", "template"});
}

std::vector<Workload> workloads_of(const Object& object) {
  if (object.needs_template() || (object.kind == "Pod" && !object.is_custom())) {
    const NodePointer pod = built_in_template(object);
    return pod ? std::vector{object.part(pod)} : std::vector<Workload>();
  }
  // Its schema has fields that are named like a pod's.
  if (object.kind == "CustomResourceDefinition") return {};
  std::vector<Workload> found;
  const NodePointer usual = anything_at(object.node, {"spec", "template"});
  // Without a container, as in RabbitMQ's overrides, it is only a part of the operator's template.
  const auto is_part = [&](const NodePointer& containers) {
    return object.is_custom() && containers->kind == Kind::kSequence &&
           containers->children.empty();
  };
  const NodePointer usual_containers = anything_at(usual, {"spec", "containers"});
  if (usual_containers && !is_part(usual_containers)) found.push_back(object.part(usual));
  const bool has_usual = !found.empty();
  object.walk([&](const NodePointer& value, const Trail& trail) {
    if (trail.parent == nullptr) return true;
    if (has_usual && value == usual && trail.text() == "spec.template") return false;
    const NodePointer containers = anything_at(value, {"spec", "containers"});
    if (!containers || containers->kind != Kind::kSequence || is_part(containers)) return true;
    found.push_back(object.part(value, trail.text()));
    return false;
  });
  if (found.size() == 1) return {object.part(found[0].pod)};
  return found;
}

// The API server leaves the kind out of the items of a PodList and the like: hence `list`.
Object identify(const NodePointer& node, const Object* list) {
  if (const NodePointer patch = list == nullptr ? as_ephemeral_patch(node) : nullptr) {
    return {std::string(kEphemeralPatch), "", patch};
  }
  if (node->kind != Kind::kMapping) {
    throw node->error("not_kubernetes", "expected a Kubernetes object, with a \"kind\"");
  }
  const std::string version = name_at(node, "apiVersion");
  const size_t slash = version.find('/');
  Object object{name_at(node, "kind"), slash == version.npos ? "" : version.substr(0, slash), node};
  if (object.kind.empty() && list != nullptr) {
    object.kind = list->kind.substr(0, list->kind.size() - (list->kind.ends_with("List") ? 4 : 0));
    if (version.empty()) object.group = list->group;
  }
  if (!object.kind.empty()) return object;
  if (node->find("algorithm") && node->find("data")) {
    throw node->error("initdata_not_toml",
                      "this is init-data in JSON or YAML, but Kata reads only TOML");
  }
  throw node->error("not_kubernetes", "this object has no \"kind\"");
}

void visit_object(const NodePointer& node, const Object* list,
                  const std::function<void(const Object&)>& visit, const OnProblem& on_problem) {
  Object object;
  NodePointer items;
  try {
    object = identify(node, list);
    // kubectl takes whatever has `items` for a list, and creates only the items.
    items = object.node->find("items", Kind::kSequence);
    if (!items) object.workloads = workloads_of(object);
  } catch (const BadInput& problem) {
    if (!on_problem) throw;
    return on_problem(problem);
  }
  if (!items) return visit(object);
  for (const NodePointer& item : items->children) visit_object(item, &object, visit, on_problem);
}

}  // namespace

std::string Trail::text() const {
  if (parent == nullptr) return "";
  std::string text = parent->text();
  if (!text.empty()) text += '.';
  return text.append(key.empty() ? std::to_string(index) : key.substr(0, kMaxNameSize));
}

bool Object::is_custom() const {
  constexpr std::string_view kSuffix = ".k8s.io";
  if (!group.ends_with(kSuffix)) return group.find('.') != group.npos;
  return std::ranges::count(kDottedGroups, group.substr(0, group.size() - kSuffix.size())) == 0;
}

bool Object::needs_template() const {
  return !is_custom() && std::ranges::count(kControllers, kind) > 0;
}

bool Object::is_admission_rule() const {
  return std::ranges::any_of(kAdmissionGroups,
                             [&](std::string_view end) { return ("." + group).ends_with(end); });
}

bool Object::may_make_pods() const {
  if (is_admission_rule()) return false;
  bool may = needs_template() || !workloads.empty();
  walk([&](const NodePointer& value, const Trail& trail) {
    if (trail.key == "containers" || trail.key == "initContainers") {
      may |= value->kind == Kind::kSequence &&
             (value->children.empty() || value->children[0]->kind == Kind::kMapping);
    }
    may |= trail.key == "runtimeClassName" && !value->text.empty();
    may |= trail.key == "image" && trail.parent->key == "container";
    return !may;
  });
  return may;
}

Workload Object::part(NodePointer pod, std::string_view place) const {
  const NodePointer metadata = mapping_at(node, {"metadata"});
  std::string name = name_at(metadata, "name");
  if (name.empty()) name = name_at(metadata, "generateName");
  if (place.size() > kMaxNameSize) throw node->error("manifest_name", "a pod's path is too long");
  if (!place.empty()) name.append(":").append(place);
  return {kind, name, name_at(metadata, "namespace"), node, std::move(pod)};
}

void Object::walk(const Enter& enter) const {
  const Trail top;
  if (enter(node, top)) walk_inside(*node, top, enter);
}

void Object::walk_around_templates(const Enter& enter) const {
  std::set<NodePointer> templates;
  for (const Workload& workload : workloads) templates.insert(workload.pod);
  walk([&](const NodePointer& value, const Trail& trail) {
    return !templates.contains(value) && enter(value, trail);
  });
}

void visit_objects(const NodePointer& document, const std::function<void(const Object&)>& visit,
                   const OnProblem& on_problem) {
  if (document->kind != Kind::kNull) visit_object(document, nullptr, visit, on_problem);
}

std::optional<std::string> visit_manifest(std::string_view bytes,
                                          const std::function<void(const Object&)>& visit,
                                          const OnProblem& on_problem) {
  const auto visit_or_report = [&](const Object& object) {
    try {
      visit(object);
    } catch (const BadInput& problem) {
      if (!on_problem) throw;
      on_problem(problem);
    }
  };
  return visit_documents(
      bytes,
      [&](const NodePointer& document) { visit_objects(document, visit_or_report, on_problem); },
      on_problem);
}

// `kubectl debug` sends a strategic merge patch, or to an older server a JSON patch.
NodePointer as_ephemeral_patch(const NodePointer& document) {
  if (document->kind == Kind::kMapping) {
    return !document->find("kind") && anything_at(document, {"spec", "ephemeralContainers"})
               ? document
               : nullptr;
  }
  Node containers{Kind::kSequence, document->line};
  for (const NodePointer& operation : document->children) {
    const NodePointer path = operation->find("path");
    const NodePointer value = operation->find("value");
    if (!path || !value) return nullptr;
    if (path->text.ends_with("/ephemeralContainers/-")) {
      containers.children.push_back(value);
    } else if (path->text.ends_with("/ephemeralContainers") && value->kind == Kind::kSequence) {
      std::ranges::copy(value->children, std::back_inserter(containers.children));
    } else {
      return nullptr;
    }
  }
  if (containers.children.empty()) return nullptr;
  const NodePointer list = std::make_shared<const Node>(std::move(containers));
  return mapping_of({{"spec", mapping_of({{"ephemeralContainers", list}})}});
}

NodePointer mapping_of(const std::vector<std::pair<std::string, NodePointer>>& members) {
  Node mapping{Kind::kMapping};
  for (const auto& [key, value] : members) {
    mapping.children.push_back(std::make_shared<const Node>(Node{Kind::kScalar, 0, key}));
    mapping.children.push_back(value);
  }
  return std::make_shared<const Node>(std::move(mapping));
}

}  // namespace verbatim::manifest
