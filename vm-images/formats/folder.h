#pragma once

#include "vm-images/image.h"

namespace verbatim::image {

// A rootfs folder, as Kata's rootfs builder leaves it.
std::unique_ptr<Image> open_folder(const std::string& path);

Root read_folder(const std::string& path);
// In place. All that is new or changed gets the time of the first file that moves.
void change_folder(const std::string& path, const Changes& changes);

}  // namespace verbatim::image
