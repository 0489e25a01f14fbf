#include "initdata/rewrite.h"

#include <algorithm>

#include "base/base64.h"
#include "base/error.h"
#include "base/parallel.h"
#include "initdata/annotation.h"
#include "initdata/disk_image.h"
#include "initdata/gzip.h"
#include "initdata/pack.h"
#include "manifest/base64_edit.h"

namespace verbatim::initdata {
namespace {

std::string measured_with(const NewPolicy& change) {
  const Source& source = *change.source;
  return source.data ? with_entry(source.measured, kPolicyKey, change.policy) : change.policy;
}

std::string digits_of(const Source& source) { return without_line_breaks(source.annotation_value); }

std::string annotation_with(const NewPolicy& change) {
  const std::string measured = measured_with(change);
  const bool is_compressed = is_gzip(from_base64(digits_of(*change.source)));
  return is_compressed ? make_annotation(measured) : to_base64(measured);
}

std::string rewritten(std::string_view bytes, const NewPolicy& change,
                      const std::vector<std::string>& workloads) {
  const Source& source = *change.source;
  switch (source.form) {
    case Form::kManifest:
      return manifest::with_annotation(bytes, workloads, source.annotation, digits_of(source),
                                       annotation_with(change));
    case Form::kAnnotation:
      return manifest::with_digits(bytes, digits_of(source), annotation_with(change));
    case Form::kDiskImage:
      return make_disk_image(measured_with(change));
    case Form::kGzip:
      return gzip(measured_with(change));
    default:
      return measured_with(change);
  }
}

// For several workloads of a manifest. Nothing where that cannot be done.
std::optional<std::string> rewritten_at_once(std::string_view bytes,
                                             std::span<const NewPolicy> policies) {
  std::vector<const NewPolicy*> changes;
  for (const NewPolicy& change : policies) {
    const Source& source = *change.source;
    if (source.form == Form::kManifest && change.policy != source.policy)
      changes.push_back(&change);
  }
  if (changes.size() < 2) return std::nullopt;
  std::vector<manifest::NewValue> values;
  const auto encode = [&](size_t index) -> manifest::NewValue {
    const Source& source = *changes[index]->source;
    return {source.workload, source.annotation, digits_of(source),
            within(source.place, [&] { return annotation_with(*changes[index]); })};
  };
  in_parallel(changes.size(), encode,
              [&](manifest::NewValue value) { values.push_back(std::move(value)); });
  return manifest::with_annotations(bytes, values);
}

}  // namespace

std::string with_policies(std::string_view bytes, std::span<const NewPolicy> policies) {
  // The way below reads the whole file again for each workload.
  if (std::optional<std::string> result = rewritten_at_once(bytes, policies)) return *result;
  std::string result(bytes);
  for (const NewPolicy& change : policies) {
    if (change.policy == change.source->policy) continue;
    // Workloads may share one value through an alias, so equal ones change together.
    const auto is_alike = [&](const NewPolicy& other) {
      return other.source->annotation == change.source->annotation &&
             other.source->annotation_value == change.source->annotation_value &&
             other.policy == change.policy;
    };
    if (&*std::ranges::find_if(policies, is_alike) != &change) continue;
    std::vector<std::string> workloads;
    for (const NewPolicy& other : policies) {
      if (is_alike(other)) workloads.push_back(other.source->workload);
    }
    result = within(change.source->place, [&] { return rewritten(result, change, workloads); });
  }
  return result;
}

}  // namespace verbatim::initdata
