#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/spawn.h"

namespace verbatim::image {

// A file of this machine, used in parts because it can be large. Each call throws BadInput.
class HostFile {
 public:
  static HostFile open(const std::string& path);
  static HostFile create(const std::string& path);

  const std::string& path() const { return path_; }
  int descriptor() const { return file_.get(); }
  uint64_t size() const;

  // Fewer bytes only at the file's end.
  std::string read(uint64_t offset, size_t size) const;
  void write(uint64_t offset, std::string_view bytes) const;
  void copy_from(const HostFile& source, uint64_t from, uint64_t size, uint64_t to) const;
  void resize(uint64_t size) const;

 private:
  HostFile(std::string path, int flags, std::string_view verb);
  [[noreturn]] void fail(std::string_view verb) const;

  std::string path_;
  Descriptor file_;
};

// Moves a finished file or folder into place, once a crash can no longer leave it half written.
void publish(const std::string& finished, const std::string& path);

// A folder for work in progress, which is never left behind.
class Workspace {
 public:
  explicit Workspace(const std::string& inside) : folder_(inside) {}

  // A path in it that no earlier call gave.
  std::string new_path();

 private:
  ScratchFolder folder_;
  unsigned paths_ = 0;
};

}  // namespace verbatim::image
