#include "manifest/workload.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "base/text.h"
#include "manifest/readers.h"

namespace verbatim::manifest {
namespace {

using Kind = Node::Kind;

// Longer than any name that Kubernetes takes. It bounds what aliases can make of one long name.
constexpr size_t kMaxNameSize = 1024;

std::string name_at(const NodePointer& mapping, std::string_view key) {
  const NodePointer value = mapping ? mapping->find(key, Kind::kScalar) : nullptr;
  if (!value) return "";
  if (value->text.size() > kMaxNameSize) {
    throw value->error("manifest_name", std::string(key) + " is too long for Kubernetes");
  }
  return value->text;
}

NodePointer mapping_at(NodePointer node, std::initializer_list<std::string_view> path) {
  for (const std::string_view key : path) {
    if (node) node = node->find(key, Kind::kMapping);
  }
  return node;
}

NodePointer pod_of(const NodePointer& object, std::string_view kind) {
  if (kind == "Pod") return object;
  if (kind == "PodTemplate") return mapping_at(object, {"template"});
  if (kind == "CronJob") return mapping_at(object, {"spec", "jobTemplate", "spec", "template"});
  for (const std::string_view controller :
       {"DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"}) {
    if (kind == controller) return mapping_at(object, {"spec", "template"});
  }
  // A custom resource counts if it has a pod template where the built-in controllers do.
  const NodePointer spec = object->find("spec");
  const NodePointer pod = spec ? spec->find("template") : nullptr;
  const NodePointer pod_spec = pod ? pod->find("spec") : nullptr;
  return pod_spec && pod_spec->find("containers") ? pod : nullptr;
}

// The API server leaves `kind` out of the items of a PodList and the like: hence `implied_kind`.
void collect(const NodePointer& object, std::string_view implied_kind, Manifest& manifest) {
  if (object->kind != Kind::kMapping) {
    throw object->error("not_kubernetes", "expected a Kubernetes object, with a \"kind\"");
  }
  std::string kind = name_at(object, "kind");
  if (kind.empty()) kind = implied_kind;
  if (kind.empty() && object->find("algorithm") && object->find("data")) {
    throw object->error("initdata_not_toml",
                        "this is init-data in JSON or YAML, but Kata reads only TOML");
  }
  if (kind.empty()) throw object->error("not_kubernetes", "this object has no \"kind\"");

  // kubectl takes whatever has `items` for a list, and creates only the items.
  if (const NodePointer items = object->find("items", Kind::kSequence)) {
    if (kind.ends_with("List")) kind.resize(kind.size() - 4);
    for (const NodePointer& item : items->children) collect(item, kind, manifest);
  } else if (const NodePointer pod = pod_of(object, kind)) {
    const NodePointer metadata = mapping_at(object, {"metadata"});
    std::string name = name_at(metadata, "name");
    if (name.empty()) name = name_at(metadata, "generateName");
    manifest.workloads.push_back({kind, name, name_at(metadata, "namespace"), object, pod});
  } else {
    manifest.other_kinds.insert(kind);
    manifest.other_objects.emplace_back(kind, object);
  }
}

bool equal_without_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  });
}

}  // namespace

std::string Workload::full_name() const {
  return (namespace_name.empty() ? "" : namespace_name + "/") + kind + "/" + name;
}

bool Workload::is_named(std::string_view wanted) const {
  if (wanted == name) return true;
  if (!wanted.ends_with("/" + name)) return false;
  wanted.remove_suffix(name.size() + 1);
  if (!namespace_name.empty()) {
    if (wanted == namespace_name) return true;
    if (wanted.starts_with(namespace_name + "/")) wanted.remove_prefix(namespace_name.size() + 1);
  }
  return equal_without_case(wanted, kind);
}

std::vector<NodePointer> read_documents(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == text.npos || text[first] != '{') return read_yaml_documents(text);
  try {
    return read_json_documents(text);
  } catch (const BadInput& json_error) {
    try {
      return read_yaml_documents(text);
    } catch (const BadInput&) {
      const size_t second = text.find_first_not_of(kSpace, first + 1);
      if (second != text.npos && text[second] == '"') throw BadInput(json_error);
      throw;
    }
  }
}

Manifest read_manifest(std::string_view bytes) {
  Manifest manifest;
  std::string text = decode_text_file(bytes);
  // kubectl ends the last line, which shows in a block scalar there.
  if (!text.ends_with('\n')) text += '\n';
  manifest.documents = read_documents(text);
  for (const NodePointer& document : manifest.documents) {
    if (document->kind != Kind::kNull) collect(document, "", manifest);
  }
  return manifest;
}

NodePointer find_annotation(const Node& holder, std::string_view name) {
  const NodePointer annotations =
      mapping_at(holder.find("metadata", Kind::kMapping), {"annotations"});
  return annotations ? annotations->find(name, Kind::kScalar) : nullptr;
}

}  // namespace verbatim::manifest
