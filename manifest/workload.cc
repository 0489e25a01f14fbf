#include "manifest/workload.h"

#include <algorithm>
#include <cctype>

#include "manifest/documents.h"
#include "manifest/object.h"

namespace verbatim::manifest {
namespace {

using Kind = Node::Kind;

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

Manifest read_manifest(std::string_view bytes) { return read_manifest(bytes, nullptr); }

Manifest read_manifest(std::string_view bytes, const OnProblem& on_problem) {
  Manifest manifest;
  const auto add = [&](const Object& object) {
    std::ranges::copy(object.workloads, std::back_inserter(manifest.workloads));
    if (!object.workloads.empty()) return;
    manifest.other_kinds.insert(object.kind);
    manifest.other_objects.emplace_back(object.kind, object.node);
  };
  visit_documents(
      bytes, [&](const NodePointer& document) { manifest.documents.push_back(document); },
      on_problem);
  for (const NodePointer& document : manifest.documents) visit_objects(document, add, on_problem);
  return manifest;
}

NodePointer find_annotation(const Node& holder, std::string_view name) {
  const NodePointer metadata = holder.find("metadata", Kind::kMapping);
  const NodePointer annotations =
      metadata ? metadata->find("annotations", Kind::kMapping) : nullptr;
  return annotations ? annotations->find(name, Kind::kScalar) : nullptr;
}

}  // namespace verbatim::manifest
