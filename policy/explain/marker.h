#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace verbatim::policy {

// The words "KIND is blocked by policy" in a text, where a line may break anywhere.
struct Marker {
  size_t begin;  // Of the kind.
  size_t end;
  std::string kind;
  bool is_cut;  // `kind` is only the end of a name.
};

std::vector<Marker> find_markers(std::string_view text);

}  // namespace verbatim::policy
