#pragma once

#include "vm-images/image.h"

namespace verbatim::image {

bool is_initrd(const HostFile& file);

// cpio archives, one after another, each of them plain or compressed.
std::unique_ptr<Image> open_initrd(const HostFile& file, Workspace& workspace);

}  // namespace verbatim::image
