#pragma once

#include "vm-images/image.h"

namespace verbatim::image {

// The file system alone. It cannot be edited, so write() makes a new one, of another size.
std::unique_ptr<Image> open_erofs(const std::string& path, Workspace& workspace);

}  // namespace verbatim::image
