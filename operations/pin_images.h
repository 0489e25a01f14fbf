#pragma once

#include <map>
#include <string>
#include <string_view>

namespace verbatim::operations {

struct PinnedImages {
  std::string bytes;
  std::map<std::string, std::string>
      images;  // From each name with a tag to its name with a digest.
};

// The manifest with each container's image named by digest, and every other byte kept. crane asks
// the registries. Throws BadInput.
PinnedImages pin_images(std::string_view bytes);

}  // namespace verbatim::operations
