#include "vm-images/root.h"

#include <sys/stat.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim::image {
namespace {

constexpr size_t kMaxFiles = 500'000;
constexpr uint64_t kMaxWholeRead = uint64_t{512} << 20;
constexpr int kMaxLinks = 40;  // Linux's.

}  // namespace

File::Kind File::kind_of(unsigned mode_with_type) {
  if (S_ISDIR(mode_with_type)) return Kind::kFolder;
  if (S_ISREG(mode_with_type)) return Kind::kRegular;
  return S_ISLNK(mode_with_type) ? Kind::kLink : Kind::kOther;
}

void Root::put(const std::string& path, File file) {
  if (path.size() >= PATH_MAX || file.target.size() >= PATH_MAX) {
    throw BadInput("image_damaged", quote_start(path) + ": the path is longer than Linux allows");
  }
  files_[path] = std::move(file);
  if (files_.size() > kMaxFiles) {
    throw BadInput("image_too_large", "it has more than the limit of 500,000 files");
  }
}

const File* Root::find(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? nullptr : &found->second;
}

std::optional<std::string> Root::resolve(const std::string& path) const {
  std::string done = "/";
  std::string rest = path;
  for (int links = 0; !rest.empty();) {
    const std::string name = rest.substr(0, rest.find('/'));
    rest.erase(0, name.size() + 1);
    if (name.empty() || name == ".") continue;
    const std::string next = name == ".." ? folder_of(done) : join(done, name);
    const File* file = find(next);
    if (file == nullptr || file->kind != File::Kind::kLink) {
      done = next;
      continue;
    }
    if (++links > kMaxLinks) return std::nullopt;
    if (file->target.starts_with('/')) done = "/";
    rest.insert(0, file->target + "/");
  }
  return done;
}

std::optional<std::string> Root::resolve_file(const std::string& path) const {
  std::optional<std::string> resolved = resolve(path);
  const File* file = resolved ? find(*resolved) : nullptr;
  if (file == nullptr || file->kind != File::Kind::kRegular) return std::nullopt;
  return resolved;
}

std::string Root::read(const std::string& path, const File& file, uint64_t offset,
                       size_t size) const {
  if (offset >= file.size) return "";
  return within(printable(path), [&] {
    return reader_(path, file, offset, std::min<uint64_t>(size, file.size - offset));
  });
}

std::string Root::read(const std::string& path) const {
  if (files_.at(path).size > kMaxWholeRead) {
    throw BadInput("image_too_large", printable(path) + ": larger than the limit of 512 MiB");
  }
  return read(path, files_.at(path), 0, kMaxWholeRead);
}

std::string folder_of(const std::string& path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string join(const std::string& folder, const std::string& name) {
  return (folder == "/" ? "" : folder) + "/" + name;
}

}  // namespace verbatim::image
