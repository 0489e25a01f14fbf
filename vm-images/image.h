#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vm-images/host_file.h"
#include "vm-images/root.h"

namespace verbatim::image {

enum class Kind { kInitrd, kExt4, kErofs, kFolder };

std::string_view name_of(Kind kind);

// What puts the shim into a root. Each path is resolved, and nothing is at a new one yet.
struct Changes {
  struct Move {
    std::string from;  // The shim takes this place, with the mode and time of what was there.
    std::string to;
  };
  struct NewFile {
    std::string path;
    std::string content;
  };

  std::string shim;
  std::vector<std::string> folders;  // Parents first.
  std::vector<Move> moves;
  std::vector<NewFile> files;
};

// What dm-verity means for an image.
struct Verity {
  bool has_hash_tree = false;
  // The setting of configuration.toml that binds the guest to that tree, where it is known.
  std::optional<std::string> kernel_verity_params;
  std::optional<std::string> kernel_params;  // In its place, for a tree with a superblock.
};

// A guest image in one of Kata's formats. Each call throws BadInput.
class Image {
 public:
  Image() = default;
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  virtual ~Image() = default;

  virtual Kind kind() const = 0;
  virtual const Root& root() const = 0;

  // Checks the hash tree against `params`. Without them, it can be checked only if it has a
  // superblock or was made for `shim`. Throws if it is known to be wrong.
  virtual Verity check_verity(const std::optional<std::string>& params, std::string_view shim);

  // Makes the changed image at `output`, where nothing is. Call it once at most.
  virtual Verity write(const Changes& changes, const std::string& output) = 0;
};

// Tells the format by content. `workspace` must outlive the image.
std::unique_ptr<Image> open_image(const std::string& path, Workspace& workspace);

}  // namespace verbatim::image
