#pragma once

#include <string_view>
#include <vector>

#include "manifest/object.h"

namespace verbatim::manifest {

// The key of a ConfigMap from which peer pods take the init-data of pods that have none.
inline constexpr std::string_view kInitdataKey = "INITDATA";

// A place from which Kata's settings reach pods. find_annotation() reads them from `workload.pod`.
struct Carrier {
  enum class Kind {
    kTemplate,
    // Annotations elsewhere in a custom resource, such as Prometheus's `podMetadata`.
    kOperator,
    // A ConfigMap with kInitdataKey, whose data stands in for annotations.
    kConfigMap,
  };

  Kind kind = Kind::kTemplate;
  Workload workload;
};

// Throws BadInput.
std::vector<Carrier> carriers_of(const Object& object);

}  // namespace verbatim::manifest
