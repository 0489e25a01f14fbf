#include "base/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <random>
#include <system_error>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/output_path.h"

namespace verbatim {
namespace {

[[noreturn]] void fail(std::string_view verb, std::string_view name) {
  const std::string cause = std::generic_category().message(errno);
  throw BadInput(fmt::format("cannot_{}", verb),
                 fmt::format("{}: cannot {}: {}", printable(name), verb, cause));
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

// Gives `file` the owner, group, mode and ACL of the one that it replaces. Only root can give a
// file away, and what the old group could do is not handed to another.
bool copy_access(const std::string& path, const struct stat& old, int file) {
  const bool has_group = fchown(file, old.st_uid, old.st_gid) == 0 ||
                         fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
  if (!has_group) return fchmod(file, (old.st_mode & 0707) | (old.st_mode & 07) << 3) == 0;
  constexpr const char* kAcl = "system.posix_acl_access";
  std::array<char, 65536> acl;
  const ssize_t size = getxattr(path.c_str(), kAcl, acl.data(), acl.size());
  if (size > 0) return fsetxattr(file, kAcl, acl.data(), static_cast<size_t>(size), 0) == 0;
  return fchmod(file, old.st_mode & 0777) == 0;
}

// A signal that arrives in this scope, such as Ctrl-C's, takes effect at its end.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_ = {};
};

}  // namespace

std::string display_name(const std::string& path) { return path == "-" ? "standard input" : path; }

std::string read_file(const std::string& path, size_t max_size) {
  std::string bytes;
  read_in_pieces(path, max_size, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

void read_in_pieces(const std::string& path, size_t max_size,
                    const std::function<void(std::string_view)>& take) {
  const Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail("read", display_name(path));
  std::array<char, 65536> buffer;
  for (size_t total = 0;;) {
    const ssize_t size = read(file.get(), buffer.data(), buffer.size());
    if (size == 0) return;
    if (size < 0 && errno != EINTR) fail("read", display_name(path));
    if (size < 0) continue;
    total += static_cast<size_t>(size);
    if (total > max_size) {
      throw BadInput("file_too_large", fmt::format("{}: larger than the limit of {} bytes",
                                                   printable(display_name(path)), max_size));
    }
    take({buffer.data(), static_cast<size_t>(size)});
  }
}

void write_file(const std::string& path, std::string_view bytes) {
  const auto [target, descriptor] = resolve_output(path);
  // Opening it again, or replacing its file, would erase what the shell meant to append to.
  if (descriptor) {
    if (!write_all(*descriptor, bytes)) fail("write", path == "-" ? "standard output" : path);
    return;
  }
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail("write", path);
  if (exists && !S_ISREG(old.st_mode)) {
    const Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!device || !write_all(device.get(), bytes)) fail("write", path);
    return;
  }

  const DeferredSignals until_the_temporary_is_gone;
  // Not named after the target, whose name may be as long as any can be.
  const std::string folder = target.substr(0, target.rfind('/') + 1);  // npos wraps to 0.
  const std::string temporary =
      fmt::format("{}.verbatim-{:08x}.tmp", folder, std::random_device()());
  const Descriptor file(
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
  if (!file) fail("write", path);
  if (!write_all(file.get(), bytes) || (exists && !copy_access(target, old, file.get())) ||
      fsync(file.get()) != 0 || rename(temporary.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(temporary.c_str());
    errno = cause;
    fail("write", path);
  }
}

}  // namespace verbatim
