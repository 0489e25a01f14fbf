#pragma once

#include "vm-images/image.h"

namespace verbatim::image {

// The file system alone, in a file of the workspace that write() uses up. Its size stays.
std::unique_ptr<Image> open_ext4(const std::string& path);

}  // namespace verbatim::image
