#pragma once

#include <span>
#include <string>
#include <string_view>

#include "initdata/source.h"

namespace verbatim::initdata {

struct NewPolicy {
  const Source* source;  // Read from the bytes that are rewritten. It has a policy.
  std::string policy;
};

// `bytes` in the same form, with other policies. Nothing changes in init-data but the policy's
// string, nor in a manifest but the annotations' values. Throws BadInput.
std::string with_policies(std::string_view bytes, std::span<const NewPolicy> policies);

}  // namespace verbatim::initdata
