#include "manifest/carrier.h"

namespace verbatim::manifest {
namespace {

using Kind = Node::Kind;

bool has_key_that_starts(const Node& node, std::string_view start) {
  if (node.kind != Kind::kMapping) return false;
  for (size_t i = 0; i < node.children.size(); i += 2) {
    if (node.children[i]->text.starts_with(start)) return true;
  }
  return false;
}

NodePointer pod_with(const NodePointer& annotations) {
  return mapping_of({{"metadata", mapping_of({{"annotations", annotations}})}});
}

}  // namespace

std::vector<Carrier> carriers_of(const Object& object) {
  std::vector<Carrier> carriers;
  carriers.reserve(object.workloads.size());
  for (const Workload& workload : object.workloads) {
    carriers.push_back({Carrier::Kind::kTemplate, workload});
  }
  if (object.is_custom()) {
    object.walk_around_templates([&](const NodePointer& value, const Trail& trail) {
      if (!has_key_that_starts(*value, "io.katacontainers.config.")) return true;
      // With a template, its own annotations are as misplaced as a Deployment's.
      if (object.workloads.empty() || trail.text() != "metadata.annotations") {
        carriers.push_back({Carrier::Kind::kOperator, object.part(pod_with(value), trail.text())});
      }
      return false;
    });
    if (carriers.size() == 1) carriers[0].workload = object.part(carriers[0].workload.pod);
  } else if (const NodePointer data =
                 object.kind == "ConfigMap" ? object.node->find("data") : nullptr;
             data && data->find(kInitdataKey)) {
    carriers.push_back({Carrier::Kind::kConfigMap, object.part(pod_with(data))});
  }
  return carriers;
}

}  // namespace verbatim::manifest
