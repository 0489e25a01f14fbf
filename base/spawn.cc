#include "base/spawn.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/escape.h"

namespace verbatim {
namespace {

using Words = std::vector<std::string>;

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) {
    if (word.find('\0') != word.npos)
      throw cannot("run a command with " + quote_start(word), EINVAL);
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

BadInput cannot(std::string_view action, int error) {
  return {"cannot_run",
          fmt::format("cannot {}: {}", printable(action), std::generic_category().message(error))};
}

Words inherited_environment() {
  Words entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

pid_t spawn(Words words, Words environment, const std::string& folder,
            const std::array<int, 3>& standard) {
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> variables = pointers_to(environment);
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  for (size_t i = 0; i < standard.size() && error == 0; ++i) {
    error = posix_spawn_file_actions_adddup2(&actions, standard.at(i), static_cast<int>(i));
  }
  if (error == 0 && !folder.empty()) {
    error = posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  }
  pid_t child = 0;
  if (error == 0) {
    error = posix_spawnp(&child, words.front().c_str(), &actions, nullptr, arguments.data(),
                         variables.data());
  }
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw cannot("run " + words.front(), error);
  return child;
}

int wait_for_exit(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return -1;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

ScratchFolder::ScratchFolder()
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path() / "verbatim-XXXXXX")) {
  make();
}

ScratchFolder::ScratchFolder(const std::string& parent)
    : path_(std::filesystem::absolute(parent) / ".verbatim-XXXXXX") {
  make();
}

void ScratchFolder::make() {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw cannot("make a pipe", errno);
  const Descriptor janitors_end(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  if (mkdtemp(path_.data()) == nullptr)
    throw cannot("write in " + path_.substr(0, path_.rfind('/')), errno);
  // Its input ends when this process does, however that happens. It looks twice, since a program
  // that this process started may still be writing there.
  constexpr const char* kJanitor = R"(trap '' HUP INT QUIT TERM; read -r _
clean() { command -p chmod -R u+rwX "$0"; command -p rm -rf "$0"; }
clean; exec > /dev/null 2>&1; command -p sleep 2; clean)";
  try {
    janitor_ = spawn({"/bin/sh", "-c", kJanitor, path_}, {}, "/",
                     {janitors_end.get(), STDERR_FILENO, STDERR_FILENO});
  } catch (const BadInput&) {
    rmdir(path_.c_str());
    throw;
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code error;
  std::filesystem::remove_all(path_, error);
  // A guest's root can have read-only folders, which the janitor opens first.
  if (!error) kill(janitor_, SIGKILL);
  lifeline_ = Descriptor();
  wait_for_exit(janitor_);
}

}  // namespace verbatim
