#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::manifest {

// How and where a value is written. Unlike a Node, it keeps an alias apart from its anchor.
struct Layout {
  enum class Kind { kScalar, kAlias, kSequence, kMapping };

  Kind kind = Kind::kScalar;
  // Byte offsets. A block collection ends where its last value does.
  size_t begin = 0;
  size_t end = 0;
  size_t column = 0;  // Counts from 0.
  bool is_flow = false;
  bool is_quoted = false;
  bool has_anchor = false;
  std::string text;
  std::vector<Layout> children;  // Items, or keys and values in turn.
};

// Each document of UTF-8 `text`, which read_documents() has accepted. Throws BadInput.
std::vector<Layout> read_layout(std::string_view text);

}  // namespace verbatim::manifest
