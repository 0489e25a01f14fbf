#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "policy/regex/tree.h"

namespace verbatim::regex {

// Whether a short ASCII text matches, with nothing compiled. Kata's rules put a container's id into
// most patterns, which are then used once or twice. Adds its work to `steps`, and gives no answer
// for any other text, for an assertion other than ^ and $, or beyond `max_steps`.
std::optional<bool> match_on_tree(const Node& root, std::string_view text, uint64_t max_steps,
                                  uint64_t& steps);

}  // namespace verbatim::regex
