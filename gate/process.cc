#include "gate/process.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"

namespace verbatim::gate {
namespace {

constexpr size_t kMaxComplaint = 2000;

pid_t start(const Launch& launch, const std::array<int, 3>& standard) {
  return spawn(launch.words, launch.environment, launch.folder, standard);
}

}  // namespace

std::string Finished::complaint() const {
  const std::string_view text = utf8::trim(err).substr(0, kMaxComplaint);
  return text.empty() ? "it ended without a message" : printable(replaced(text, "\n", "; "));
}

Finished run(const Launch& launch, std::string_view input) {
  const MemoryFile in(input);
  const MemoryFile out;
  const MemoryFile err;
  const int exit_code =
      wait_for_exit(start(launch, {in.descriptor(), out.descriptor(), err.descriptor()}));
  return {exit_code, read_file(out.path()), read_file(err.path())};
}

bool run_attended(const Launch& launch) {
  return wait_for_exit(start(launch, {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO})) == 0;
}

MemoryFile::MemoryFile(std::string_view bytes) : file_(memfd_create("verbatim", 0)) {
  if (!file_ || pwrite(file_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw cannot("make a file in memory", errno);
  }
}

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

// A socket, unlike a pipe, can be written to without the risk of SIGPIPE.
Dialogue::Dialogue(const Launch& launch) : program_(launch.words.front()) {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw cannot("run " + program_, errno);
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  child_ = start(launch, {theirs.get(), theirs.get(), errors_.descriptor()});
}

Dialogue::~Dialogue() {
  socket_ = Descriptor();
  wait_for_exit(child_);
}

std::string Dialogue::ask(const std::string& line) {
  const std::string text = line + '\n';
  if (send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL) != std::ssize(text)) fail();
  while (received_.find('\n') == received_.npos) receive();
  std::string answer = read(received_.find('\n') + 1);
  answer.pop_back();
  return answer;
}

std::string Dialogue::read(size_t size) {
  while (received_.size() < size) receive();
  std::string bytes = received_.substr(0, size);
  received_.erase(0, size);
  return bytes;
}

void Dialogue::receive() {
  std::array<char, 65536> buffer;
  const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (size > 0) {
    received_.append(buffer.data(), static_cast<size_t>(size));
  } else if (size == 0 || errno != EINTR) {
    fail();
  }
}

void Dialogue::fail() const {
  const Finished finished = {-1, "", read_file(errors_.path())};
  throw BadInput("cannot_run", fmt::format("{} stopped: {}", program_, finished.complaint()));
}

}  // namespace verbatim::gate
