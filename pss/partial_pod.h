#pragma once

#include <vector>

#include "pss/manifest_pods.h"

namespace verbatim::pss {

// Whether it only adds ephemeral containers to a pod that exists.
bool is_ephemeral_patch(const manifest::Object& object);

// Such a patch, or each place outside a pod template where a custom resource has a pod's settings.
// Throws BadInput.
std::vector<Template> partial_pods_of(const manifest::Object& object);

}  // namespace verbatim::pss
