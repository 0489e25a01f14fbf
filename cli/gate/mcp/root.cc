#include "cli/gate/mcp/root.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <cerrno>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"

namespace verbatim::mcp {
namespace {

namespace fs = std::filesystem;

constexpr size_t kCostOfAFile = 4096;  // So that empty ones are bounded too.

BadInput unreadable(const fs::path& path, std::string_view cause) {
  return {"cannot_read", fmt::format("{}: cannot read: {}", quote_start(path.string()), cause)};
}

BadInput outside(const fs::path& path) {
  return {"outside_root", quote_start(path.string()) + " is outside the server's root"};
}

fs::path resolved(const std::string& folder) {
  std::error_code error;
  fs::path path = fs::canonical(folder, error);
  if (error) throw unreadable(folder, error.message());
  return path;
}

bool climbs(const fs::path& relative) { return relative.empty() || *relative.begin() == ".."; }

// Names what was opened, whatever its path leads to by now.
fs::path path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace

Root::Root(const std::string& folder)
    : path_(resolved(folder)), folder_(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
  if (!folder_) throw unreadable(folder, std::generic_category().message(errno));
}

std::string Root::folder_inside(const std::string& folder) const {
  const fs::path path = resolved(folder);
  if (climbs(path.lexically_relative(path_))) throw outside(folder);
  return path;
}

// O_PATH opens nothing yet, so a FIFO or a device has no effect.
Descriptor Root::open_beneath(const fs::path& path) const {
  const open_how how = {.flags = O_PATH | O_CLOEXEC,
                        .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
  Descriptor file(
      static_cast<int>(syscall(SYS_openat2, folder_.get(), path.c_str(), &how, sizeof how)));
  if (file) return file;
  throw errno == EXDEV ? outside(path) : unreadable(path, std::generic_category().message(errno));
}

void Root::copy_file(const fs::path& path, const fs::path& destination, size_t& bytes_left) const {
  const Descriptor file = open_beneath(path);
  if (!fs::is_regular_file(path_of(file))) throw unreadable(path, "it is no regular file");
  if (fs::file_size(path_of(file)) + kCostOfAFile > bytes_left) {
    throw unreadable(path, "the files of one call are too many or too large");
  }
  bytes_left -= kCostOfAFile;
  const std::string bytes =
      within(path.string(), [&] { return read_file(path_of(file), bytes_left); });
  bytes_left -= bytes.size();
  fs::create_directories((destination / path).parent_path());
  write_file(destination / path, bytes);
}

std::string Root::copy(const std::string& path, const fs::path& destination,
                       size_t& bytes_left) const {
  fs::path relative = fs::path(path).lexically_normal();
  if (relative.is_absolute()) relative = relative.lexically_relative(path_);
  if (climbs(relative)) throw outside(path);
  const Descriptor opened = open_beneath(relative);
  if (!fs::is_directory(path_of(opened))) {
    copy_file(relative, destination, bytes_left);
    return relative;
  }
  fs::create_directories(destination / relative);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_of(opened))) {
    const fs::path below = relative / entry.path().lexically_relative(path_of(opened));
    if (!fs::is_directory(path_of(open_beneath(below)))) copy_file(below, destination, bytes_left);
  }
  return relative;
}

}  // namespace verbatim::mcp
