#pragma once

#include "vm-images/image.h"

namespace verbatim::image {

// An ext4 or EROFS file system: alone, or in a first partition that a hash tree may follow.
std::unique_ptr<Image> open_disk(HostFile file, Workspace& workspace);

}  // namespace verbatim::image
