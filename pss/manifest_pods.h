#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/object.h"
#include "pss/record.h"

namespace verbatim::pss {

// A workload of a manifest, as kubectl would send it.
struct Template {
  Identity id;
  Json holder;  // Of `metadata` and `spec`.
  Pod pod;
  // Empty for a whole pod. Otherwise why the rest is not known, which `pod` then takes to pass.
  std::string unchecked;
};

// An object's whole pod templates, in the order of its workloads. Throws BadInput, also for a
// controller without a template.
std::vector<Template> templates_of(const manifest::Object& object);

struct ManifestPods {
  std::vector<Template> templates;  // Whole, or in part.
  // Custom resources in which nothing looks like a pod, counted by kind.
  std::map<std::string, size_t> unchecked_kinds;
  std::vector<BadInput> problems;
  std::optional<std::string> warning;
};

// All that can be judged in a manifest. What cannot be read is among the problems.
ManifestPods pods_in(std::string_view bytes);

}  // namespace verbatim::pss
