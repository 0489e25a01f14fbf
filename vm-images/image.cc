#include "vm-images/image.h"

#include <sys/stat.h>

#include <stdexcept>

#include "base/spawn.h"
#include "vm-images/formats/disk.h"
#include "vm-images/formats/folder.h"
#include "vm-images/formats/initrd.h"

namespace verbatim::image {

std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::kInitrd:
      return "initrd";
    case Kind::kExt4:
      return "ext4";
    case Kind::kErofs:
      return "erofs";
    case Kind::kFolder:
      return "rootfs";
  }
  throw std::logic_error("no such kind of image");
}

Verity Image::check_verity(const std::optional<std::string>& params, std::string_view /*shim*/) {
  if (!params) return {};
  throw BadInput("no_verity", "it has no hash tree that --kernel-verity-params could describe");
}

std::unique_ptr<Image> open_image(const std::string& path, Workspace& workspace) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) {
    throw BadInput("cannot_read", "cannot read: " + std::generic_category().message(errno));
  }
  if (S_ISDIR(status.st_mode)) return open_folder(path);
  if (!S_ISREG(status.st_mode)) {
    throw BadInput("not_an_image", "an image must be a regular file or a folder");
  }
  HostFile file = HostFile::open(path);
  return is_initrd(file) ? open_initrd(file, workspace) : open_disk(std::move(file), workspace);
}

}  // namespace verbatim::image
