#include "verifier/kata/pod.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/escape.h"
#include "manifest/workload.h"

namespace verbatim::verifier::kata {
namespace {

using manifest::NodePointer;
using Kind = manifest::Node::Kind;

constexpr std::pair<std::string_view, long double> kSuffixes[] = {
    {"", 1},     {"n", 1e-9L}, {"u", 1e-6L},    {"m", 1e-3L},    {"k", 1e3L},     {"M", 1e6L},
    {"G", 1e9L}, {"T", 1e12L}, {"Ki", 0x1p10L}, {"Mi", 0x1p20L}, {"Gi", 0x1p30L}, {"Ti", 0x1p40L}};

// One of Kubernetes's quantities, times `scale` and rounded up.
int64_t quantity(const manifest::Node& node, int scale) {
  constexpr long double kLargest = 0x1p46L;
  constexpr long double kRoundingError = 1e-4L;
  std::string_view text = node.text;
  if (text.starts_with('+')) text.remove_prefix(1);
  long double number = -1;
  const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
  for (const auto& [suffix, factor] : kSuffixes) {
    const long double value = number * factor * scale;
    if (std::string_view(end, text.end()) == suffix && value >= 0 && value <= kLargest) {
      return static_cast<int64_t>(std::ceil(value - kRoundingError));
    }
  }
  throw node.error("manifest_quantity",
                   quote_start(node.text) + " is not a limit that a VM can have");
}

NodePointer limit_node(const manifest::Node& holder, std::string_view resource) {
  const NodePointer resources = holder.find("resources", Kind::kMapping);
  const NodePointer limits = resources ? resources->find("limits", Kind::kMapping) : nullptr;
  return limits ? limits->find(resource, Kind::kScalar) : nullptr;
}

std::vector<NodePointer> containers_at(const manifest::Node& spec, std::string_view key) {
  const NodePointer list = spec.find(key, Kind::kSequence);
  if (!list) return {};
  for (const NodePointer& item : list->children) {
    if (item->kind != Kind::kMapping)
      throw item->error("manifest_type", "a container is not a mapping");
  }
  return list->children;
}

// As the kubelet's PodLimits(): the most that runs at once, unless the pod has a limit of its own.
int64_t limit_of(const manifest::Node& spec, std::string_view resource, int scale) {
  if (const NodePointer own = limit_node(spec, resource)) return quantity(*own, scale);
  const auto limit = [&](const NodePointer& container) {
    const NodePointer node = limit_node(*container, resource);
    return node ? quantity(*node, scale) : 0;
  };
  constexpr int64_t kCeiling = int64_t{1} << 50;  // Beyond any VM, and far from an overflow.
  int64_t running = 0;
  int64_t most = 0;
  for (const NodePointer& container : containers_at(spec, "initContainers")) {
    const NodePointer restart = container->find("restartPolicy", Kind::kScalar);
    const int64_t with_it = std::min(running + limit(container), kCeiling);
    most = std::max(most, with_it);
    if (restart && restart->text == "Always") running = with_it;
  }
  for (const NodePointer& container : containers_at(spec, "containers")) {
    running = std::min(running + limit(container), kCeiling);
  }
  return std::max(most, running);
}

}  // namespace

Pod read_pod(std::string_view manifest, const std::optional<std::string>& workload) {
  std::vector<manifest::Workload> all = manifest::read_manifest(manifest).workloads;
  if (all.empty()) throw BadInput("no_workload", "this is no manifest with a pod in it");
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const manifest::Workload& each : all) names.push_back(quote_start(each.full_name()));
  std::erase_if(
      all, [&](const manifest::Workload& each) { return workload && !each.is_named(*workload); });
  if (all.size() != 1) {
    throw BadInput("usage",
                   fmt::format("name one of these with --workload: {}", fmt::join(names, ", ")));
  }

  Pod pod;
  const NodePointer& holder = all[0].pod;
  const NodePointer spec = holder ? holder->find("spec", Kind::kMapping) : nullptr;
  if (!spec) throw all[0].object->error("manifest_type", "the workload has no pod's spec");
  const NodePointer metadata = holder->find("metadata", Kind::kMapping);
  if (const NodePointer annotations =
          metadata ? metadata->find("annotations", Kind::kMapping) : nullptr) {
    for (const auto& [key, value] : annotations->members()) {
      if (const NodePointer text = annotations->find(key, Kind::kScalar))
        pod.annotations[key] = text->text;
    }
  }
  pod.cpu_limit_millis = limit_of(*spec, "cpu", 1000);
  pod.memory_limit_bytes = limit_of(*spec, "memory", 1);
  return pod;
}

}  // namespace verbatim::verifier::kata
