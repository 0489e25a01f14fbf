#include "agent-shim/system.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>

namespace verbatim::shim {

void report(std::string_view message) {
  const std::string line = "verbatim-shim: " + std::string(message) + "\n";
  [[maybe_unused]] const ssize_t unreportable = write(STDERR_FILENO, line.data(), line.size());
}

bool exists(const std::string& path) {
  const int result = access(path.c_str(), F_OK);
  if (result != 0 && errno == ENOENT) return false;
  checked(result, "look for " + path);
  return true;
}

Descriptor open_or_refuse(const std::string& path, int flags) {
  return Descriptor(checked(open(path.c_str(), flags | O_CLOEXEC), "open " + path));
}

std::string read_up_to(const Descriptor& file, size_t size, const std::string& name) {
  std::string bytes;
  bytes.reserve(size);
  std::array<char, 65536> part;
  while (bytes.size() < size) {
    const size_t wanted = std::min(part.size(), size - bytes.size());
    const ssize_t count = checked(read(file.get(), part.data(), wanted), "read " + name);
    if (count == 0) break;
    bytes.append(part.data(), static_cast<size_t>(count));
  }
  return bytes;
}

std::string read_text(const std::string& path) {
  return read_up_to(open_or_refuse(path, O_RDONLY), 65536, path);
}

std::string read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const auto size = checked(readlink(path.c_str(), target.data(), target.size()), "read " + path);
  return {target.data(), static_cast<size_t>(size)};
}

void write_all(int file, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t written = checked(write(file, bytes.data(), bytes.size()), "write " + name);
    bytes.remove_prefix(static_cast<size_t>(written));
  }
}

void create_folders(const std::string& path) {
  if (path.empty() || exists(path)) return;
  create_folders(path.substr(0, path.rfind('/')));
  checked(mkdir(path.c_str(), 0755), "make " + path);
}

void create_file(const std::string& path, std::string_view bytes) {
  create_folders(path.substr(0, path.rfind('/')));
  const Descriptor file(
      checked(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644), "make " + path));
  write_all(file.get(), bytes, path);
}

std::array<Descriptor, 2> make_pipe() {
  std::array<int, 2> ends = {};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void close_all_except(std::vector<int> kept) {
  std::sort(kept.begin(), kept.end());
  unsigned first = 0;
  for (const int number : kept) {
    if (number < 0) continue;
    const auto next = static_cast<unsigned>(number);
    if (first < next) checked(close_range(first, next - 1, 0), "close descriptors");
    first = next + 1;
  }
  checked(close_range(first, ~0U, 0), "close descriptors");
}

}  // namespace verbatim::shim
