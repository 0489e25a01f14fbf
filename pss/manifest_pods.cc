#include "pss/manifest_pods.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "initdata/annotation.h"
#include "manifest/carrier.h"
#include "manifest/typed.h"
#include "pss/partial_pod.h"

namespace verbatim::pss {
namespace {

Pod read_whole_pod(const Json& holder, bool may_omit_names) {
  Pod pod = read_pod(holder);
  const Field spec = Field(holder)["spec"];
  if (spec["containers"].items().empty()) throw spec.error("pod_invalid", "there is no container");
  for (const std::string_view list : kContainerLists) {
    for (const Field& container : spec[list].items()) {
      if (may_omit_names || !container["name"].text().empty()) continue;
      throw container.error("pod_invalid", "this container has no name");
    }
  }
  return pod;
}

Template template_of(const manifest::Workload& workload, bool is_custom) {
  Json holder = manifest::to_json(*workload.pod);
  // An operator such as Knative's supplies the names.
  const auto read = [&] { return read_whole_pod(holder, is_custom); };
  const size_t line = workload.pod->line;
  Pod pod = line == 0 ? read() : within(fmt::format("the pod from line {}", line), read);
  return {
      {workload.namespace_name, workload.kind, workload.name}, std::move(holder), std::move(pod)};
}

// An operator may put the annotations of its `podMetadata` on these pods. That is enough to beware
// of a policy, but not to say what the guest enforces, so `pod` does not get them.
void add_operators_annotations(const manifest::Object& object, std::vector<Template>& templates) {
  for (const auto& [kind, carrier] : manifest::carriers_of(object)) {
    if (kind != manifest::Carrier::Kind::kOperator) continue;
    for (const std::string_view name : {initdata::kInitdataAnnotation, initdata::kPeerPodAnnotation,
                                        initdata::kPolicyAnnotation}) {
      const manifest::NodePointer value = manifest::find_annotation(*carrier.pod, name);
      if (!value || value->text.empty()) continue;
      for (Template& one : templates) {
        one.holder = manifest::with_value(
            one.holder, manifest::Path{"metadata", "annotations", std::string(name)}, "omitted");
      }
      return;
    }
  }
}

void add_object(const manifest::Object& object, ManifestPods& pods) {
  const size_t before = pods.templates.size();
  if (!is_ephemeral_patch(object)) {
    std::ranges::move(templates_of(object), std::back_inserter(pods.templates));
  }
  std::ranges::move(partial_pods_of(object), std::back_inserter(pods.templates));
  if (object.is_custom() && pods.templates.size() == before) ++pods.unchecked_kinds[object.kind];
}

}  // namespace

std::vector<Template> templates_of(const manifest::Object& object) {
  if (object.needs_template() && object.workloads.empty()) {
    throw object.node->error("pod_invalid", "this " + object.kind + " has no pod template");
  }
  const manifest::NodePointer spec = object.is_custom() ? nullptr : object.node->find("spec");
  if (object.workloads.empty() && spec && spec->find("containers")) {
    throw object.node->error("pod_invalid", "this has containers, but its kind is " +
                                                quote(object.kind) + " and not \"Pod\"");
  }
  std::vector<Template> templates;
  if (object.is_admission_rule()) return templates;
  for (const manifest::Workload& workload : object.workloads) {
    within(workload.full_name(),
           [&] { templates.push_back(template_of(workload, object.is_custom())); });
  }
  if (!templates.empty()) add_operators_annotations(object, templates);
  return templates;
}

ManifestPods pods_in(std::string_view bytes) {
  ManifestPods pods;
  const auto note = [&](const BadInput& problem) { pods.problems.push_back(problem); };
  bool has_object = false;
  const auto add = [&](const manifest::Object& object) {
    has_object = true;
    add_object(object, pods);
  };
  try {
    pods.warning = manifest::visit_manifest(bytes, add, note);
  } catch (const BadInput& problem) {
    note(problem);
  }
  // As a failed `helm template > FILE` leaves it.
  if (!has_object && pods.problems.empty()) pods.warning = "there is no object in it";
  return pods;
}

}  // namespace verbatim::pss
