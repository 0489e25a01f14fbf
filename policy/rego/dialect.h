#pragma once

#include <string_view>

namespace verbatim::rego {

// Today's agent takes v1 only. Older policies are v0, which needs no `if` before a body.
enum class Dialect { kV0, kV1 };

inline std::string_view name_of(Dialect dialect) { return dialect == Dialect::kV0 ? "v0" : "v1"; }

}  // namespace verbatim::rego
