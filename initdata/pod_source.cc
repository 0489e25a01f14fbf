#include "initdata/pod_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "initdata/annotation.h"
#include "manifest/workload.h"

namespace verbatim::initdata {
namespace {

using manifest::NodePointer;
using manifest::Workload;

// Many workloads may each hold, or alias, a small annotation that inflates to the limit.
constexpr size_t kMaxTotalSize = 4 * kMaxDocumentSize;

// In order of precedence.
constexpr std::array kAnnotations = {kInitdataAnnotation, kPeerPodAnnotation, kPolicyAnnotation};

// Kata takes an empty value for no annotation.
NodePointer find_value(const manifest::Node& holder, std::string_view name) {
  const NodePointer value = manifest::find_annotation(holder, name);
  return value && !value->text.empty() ? value : nullptr;
}

Source decode(const manifest::Node& value, std::string_view name) {
  const std::string line = value.line == 0 ? "" : fmt::format("line {}: ", value.line);
  return within(line + std::string(name), [&] { return read_annotation(value.text, name); });
}

// Init-data is what the hardware measures, so it wins; what else the pod carries is reported.
void check_other_annotations(const manifest::Node& pod, Source& source) {
  if (source.annotation == kPeerPodAnnotation) {
    source.add_disagreement(fmt::format("only older peer pods read {}; Kata reads {}",
                                        kPeerPodAnnotation, kInitdataAnnotation));
  } else if (const NodePointer other = find_value(pod, kPeerPodAnnotation);
             other && decode(*other, kPeerPodAnnotation).measured != source.measured) {
    throw other->error("conflicting_annotations",
                       fmt::format("{} and {} hold different documents, so the digest depends on "
                                   "the runtime; remove one",
                                   kInitdataAnnotation, kPeerPodAnnotation));
  }
  if (source.data && find_value(pod, kPolicyAnnotation)) {
    source.warnings.push_back(fmt::format(
        "the pod also has {}, which is not measured and is not used here: it replaces "
        "the policy if that allows SetPolicyRequest, and otherwise the pod cannot start",
        kPolicyAnnotation));
  }
}

std::optional<Source> read_pod_source(const Workload& workload) {
  for (const std::string_view name : kAnnotations) {
    const NodePointer value = find_value(*workload.pod, name);
    if (!value) continue;
    Source source = decode(*value, name);
    source.workload = workload.full_name();
    source.line = value->line;
    check_other_annotations(*workload.pod, source);
    return source;
  }
  return std::nullopt;
}

bool has_misplaced_annotation(const Workload& workload) {
  return std::ranges::any_of(kAnnotations, [&](std::string_view name) {
    return find_value(*workload.object, name) != nullptr;
  });
}

std::vector<Workload> choose(manifest::Manifest objects, const std::optional<std::string>& wanted) {
  std::vector<Workload> workloads = std::move(objects.workloads);
  if (workloads.empty()) {
    const std::vector kinds(objects.other_kinds.begin(), objects.other_kinds.end());
    throw BadInput("no_workload",
                   "the manifest has no Pod and no pod template" +
                       (kinds.empty() ? "" : ", only objects of kind " + list_names(kinds)));
  }
  if (!wanted) return workloads;
  std::vector<std::string> names;
  names.reserve(workloads.size());
  for (const Workload& workload : workloads) names.push_back(workload.full_name());
  // A full name must pick its own workload, even where it is also a short name of another.
  const bool exact = std::ranges::find(names, *wanted) != names.end();
  std::erase_if(workloads, [&](const Workload& workload) {
    return exact ? workload.full_name() != *wanted : !workload.is_named(*wanted);
  });
  if (!workloads.empty()) return workloads;
  throw BadInput("unknown_workload", fmt::format("no workload is named {}; the manifest has {}",
                                                 quote_start(*wanted), list_names(names)));
}

}  // namespace

std::vector<Source> read_pod_sources(std::string_view manifest,
                                     const std::optional<std::string>& wanted) {
  std::vector<Source> sources;
  std::vector<std::string> without;
  std::vector<std::string> misplaced;
  size_t total_size = 0;
  for (const Workload& workload : choose(manifest::read_manifest(manifest), wanted)) {
    within(workload.full_name(), [&] {
      std::optional<Source> source = read_pod_source(workload);
      if (!source) {
        without.push_back(workload.full_name());
        if (has_misplaced_annotation(workload)) misplaced.push_back(workload.full_name());
        return;
      }
      total_size += source->measured.size();
      sources.push_back(std::move(*source));
    });
    if (total_size > kMaxTotalSize) {
      throw BadInput("manifest_too_large",
                     fmt::format("the documents add up to more than {} MiB; choose one with "
                                 "--workload",
                                 kMaxTotalSize >> 20));
    }
  }
  if (without.empty()) return sources;

  std::string message = "no init-data or policy annotation on the pods of " + list_names(without);
  if (!misplaced.empty()) {
    message += fmt::format("; one on {} itself never reaches a pod, so move it to the pod template",
                           list_names(misplaced));
  }
  if (sources.empty()) throw BadInput("no_annotation", message);
  sources.front().warnings.push_back("the manifest has " + message);
  return sources;
}

std::string list_names(const std::vector<std::string>& names) {
  constexpr size_t kMaxListed = 20;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMaxListed); ++i) {
    text += (i == 0 ? "" : ", ") + quote(names[i]);
  }
  if (names.size() > kMaxListed) text += fmt::format(" and {} more", names.size() - kMaxListed);
  return text;
}

}  // namespace verbatim::initdata
