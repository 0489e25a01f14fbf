#include "gate/process.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"

namespace verbatim::gate {
namespace {

constexpr size_t kMaxComplaint = 2000;

BadInput cannot(std::string_view what, int error) {
  return {"cannot_run",
          fmt::format("cannot {}: {}", printable(what), std::generic_category().message(error))};
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

// `standard` become the child's descriptors 0, 1 and 2.
pid_t start(Launch launch, const std::array<int, 3>& standard) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  for (size_t i = 0; i < standard.size() && error == 0; ++i) {
    error = posix_spawn_file_actions_adddup2(&actions, standard.at(i), static_cast<int>(i));
  }
  if (error == 0 && !launch.folder.empty()) {
    error = posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());
  }
  pid_t child = 0;
  if (error == 0) {
    error = posix_spawnp(&child, launch.words.front().c_str(), &actions, nullptr,
                         pointers_to(launch.words).data(), pointers_to(launch.environment).data());
  }
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw cannot("run " + launch.words.front(), error);
  return child;
}

int exit_code_of(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return -1;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace

Words inherited_environment() {
  Words entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

std::string Finished::complaint() const {
  const std::string_view text = utf8::trim(err).substr(0, kMaxComplaint);
  return text.empty() ? "it ended without a message" : printable(replaced(text, "\n", "; "));
}

Finished run(const Launch& launch, std::string_view input) {
  const MemoryFile in(input);
  const MemoryFile out;
  const MemoryFile err;
  const int exit_code =
      exit_code_of(start(launch, {in.descriptor(), out.descriptor(), err.descriptor()}));
  return {exit_code, read_file(out.path()), read_file(err.path())};
}

bool run_attended(const Launch& launch) {
  return exit_code_of(start(launch, {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO})) == 0;
}

MemoryFile::MemoryFile(std::string_view bytes) : file_(memfd_create("verbatim", 0)) {
  if (!file_ || pwrite(file_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw cannot("make a file in memory", errno);
  }
}

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

ScratchFolder::ScratchFolder()
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path() / "verbatim-XXXXXX")) {
  if (mkdtemp(path_.data()) == nullptr) throw cannot("make " + path_, errno);
}

ScratchFolder::~ScratchFolder() {
  std::error_code nowhere_to_report;
  std::filesystem::remove_all(path_, nowhere_to_report);
}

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
  exit_code_of(child_);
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
