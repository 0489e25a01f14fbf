#pragma once

#include <filesystem>
#include <string>

#include "base/descriptor.h"

namespace verbatim::mcp {

// The folder that a model may read. The kernel resolves each path beneath it, so no link leads
// out, even one that changes meanwhile. Everything here throws BadInput.
class Root {
 public:
  explicit Root(const std::string& folder);

  // Copies a file, or all files below a folder, to the same place under `destination`. Returns
  // that place, relative to both. `path` is relative to the root, or an absolute one inside it.
  std::string copy(const std::string& path, const std::filesystem::path& destination,
                   size_t& bytes_left) const;

  // The full path of a folder that the operator names, which must be inside.
  std::string folder_inside(const std::string& folder) const;

 private:
  Descriptor open_beneath(const std::filesystem::path& path) const;
  void copy_file(const std::filesystem::path& path, const std::filesystem::path& destination,
                 size_t& bytes_left) const;

  std::filesystem::path path_;
  Descriptor folder_;
};

}  // namespace verbatim::mcp
