#pragma once

#include <cstddef>
#include <set>
#include <string_view>
#include <vector>

#include "policy/rego/limits.h"

namespace verbatim::rego {

using NameSet = std::set<std::string_view>;

// A statement gives `defines` a value once all of `needs` have one. A test defines "".
struct Dependency {
  std::string_view defines;
  NameSet needs;
};

// The order in which regorus runs statements with these dependencies, as indexes.
std::vector<size_t> order_statements(const std::vector<std::vector<Dependency>>& statements,
                                     Budget& budget);

}  // namespace verbatim::rego
