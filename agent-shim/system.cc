#include "agent-shim/system.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/descriptor.h"

namespace verbatim::shim {

void report(std::string_view message) {
  const std::string line = "verbatim-shim: " + std::string(message) + "\n";
  [[maybe_unused]] const ssize_t unreportable = write(STDERR_FILENO, line.data(), line.size());
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void create_folders(const std::string& path) {
  if (path.empty() || exists(path)) return;
  create_folders(path.substr(0, path.rfind('/')));
  checked(mkdir(path.c_str(), 0755), "make " + path);
}

void create_file(const std::string& path, std::string_view bytes) {
  create_folders(path.substr(0, path.rfind('/')));
  const Descriptor file(
      checked(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644), "make " + path));
  while (!bytes.empty()) {
    const ssize_t written = checked(write(file.get(), bytes.data(), bytes.size()), "write " + path);
    bytes.remove_prefix(static_cast<size_t>(written));
  }
}

}  // namespace verbatim::shim
