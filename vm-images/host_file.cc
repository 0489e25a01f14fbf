#include "vm-images/host_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/escape.h"

namespace verbatim::image {

HostFile::HostFile(std::string path, int flags, std::string_view verb)
    : path_(std::move(path)), file_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (!file_) fail(verb);
}

HostFile HostFile::open(const std::string& path) { return {path, O_RDONLY, "read"}; }

HostFile HostFile::create(const std::string& path) {
  return {path, O_RDWR | O_CREAT | O_EXCL, "write"};
}

void HostFile::fail(std::string_view verb) const {
  const std::string cause = std::generic_category().message(errno);
  throw BadInput(fmt::format("cannot_{}", verb),
                 fmt::format("cannot {} {}: {}", verb, printable(path_), cause));
}

uint64_t HostFile::size() const {
  struct stat status = {};
  if (fstat(descriptor(), &status) != 0) fail("read");
  return static_cast<uint64_t>(status.st_size);
}

std::string HostFile::read(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  size_t filled = 0;
  while (filled < size) {
    const ssize_t count =
        pread(descriptor(), &bytes[filled], size - filled, static_cast<off_t>(offset + filled));
    if (count < 0) fail("read");
    if (count == 0) break;
    filled += static_cast<size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

void HostFile::write(uint64_t offset, std::string_view bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0) fail("write");
    done += static_cast<size_t>(count);
  }
}

void HostFile::copy_from(const HostFile& source, uint64_t from, uint64_t size, uint64_t to) const {
  constexpr uint64_t kPart = 1 << 20;
  for (uint64_t done = 0; done < size; done += kPart) {
    write(to + done, source.read(from + done, std::min(kPart, size - done)));
  }
}

void HostFile::resize(uint64_t size) const {
  if (ftruncate(descriptor(), static_cast<off_t>(size)) != 0) fail("write");
}

void publish(const std::string& finished, const std::string& path) {
  const HostFile file = HostFile::open(finished);
  const bool is_folder = std::filesystem::is_directory(finished);
  // A folder moves only if it can be written, and a distribution's root may be read-only.
  const auto mode = static_cast<mode_t>(std::filesystem::status(finished).permissions());
  if ((is_folder ? syncfs : fsync)(file.descriptor()) != 0 ||
      fchmod(file.descriptor(), mode | S_IWUSR) != 0 ||
      rename(finished.c_str(), path.c_str()) != 0 || fchmod(file.descriptor(), mode) != 0) {
    throw cannot("write " + path, errno);
  }
}

std::string Workspace::new_path() { return fmt::format("{}/{}", folder_.path(), ++paths_); }

}  // namespace verbatim::image
