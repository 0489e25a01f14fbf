#include "base/output_path.h"

#include <unistd.h>

#include <charconv>
#include <filesystem>

namespace verbatim {
namespace {

namespace fs = std::filesystem;

std::optional<int> descriptor_at(const fs::path& path) {
  std::error_code absent;
  const fs::path folder = fs::absolute(path, absent).parent_path();
  if (!fs::equivalent(folder, "/proc/self/fd", absent) &&
      !fs::equivalent(folder, "/proc/thread-self/fd", absent)) {
    return std::nullopt;
  }
  const std::string name = path.filename();
  int number = 0;
  const auto [end, failure] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (failure != std::errc() || end != name.data() + name.size()) return std::nullopt;
  return number;
}

}  // namespace

OutputPath resolve_output(const std::string& path) {
  if (path == "-") return {path, STDOUT_FILENO};
  constexpr int kMaxLinks = 40;  // As in Linux, which then reports the circle.
  fs::path file = path;
  for (int followed = 0; followed < kMaxLinks; ++followed) {
    if (const std::optional<int> descriptor = descriptor_at(file)) return {file, descriptor};
    std::error_code no_link;
    const fs::path target = fs::read_symlink(file, no_link);
    if (no_link) break;
    file = file.parent_path() / target;
  }
  return {file};
}

}  // namespace verbatim
