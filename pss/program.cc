#include "pss/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <system_error>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"

namespace verbatim::pss {
namespace {

constexpr std::chrono::minutes kTimeLimit(5);
constexpr size_t kMaxMessageSize = 1000;

[[noreturn]] void cannot_run(const std::string& name, int cause) {
  throw BadInput("cannot_run", fmt::format("cannot run {}: {}", printable(name),
                                           std::generic_category().message(cause)));
}

struct Pipe {
  explicit Pipe(const std::string& name) {
    std::array<int, 2> ends = {};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_run(name, errno);
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) {
    if (word.find('\0') != word.npos) cannot_run("a command with " + quote_start(word), EINVAL);
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

Words environment_with(const Words& variables) {
  Words all = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto replaces = [&](const std::string& variable) {
      return variable.starts_with(text.substr(0, text.find('=') + 1));
    };
    if (std::ranges::none_of(variables, replaces)) all.emplace_back(text);
  }
  return all;
}

// Its input is a file in memory, so that writing it can neither block nor raise SIGPIPE.
pid_t start(const Program& program, Descriptor out, Descriptor err) {
  const std::string& name = program.words.at(0);
  const Descriptor input(memfd_create("input", MFD_CLOEXEC));
  if (!input || pwrite(input.get(), program.input.data(), program.input.size(), 0) !=
                    static_cast<ssize_t>(program.input.size())) {
    cannot_run(name, errno);
  }
  Words words = program.words;
  Words variables = environment_with(program.variables);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
  if (!program.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, program.folder.c_str());
  }
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, name.c_str(), &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) cannot_run(name, failure);
  return child;
}

// False if a limit is reached before both streams end.
bool collect(const Pipe& out, const Pipe& err, Program::Outcome& outcome) {
  std::array<pollfd, 2> streams = {{{out.reader.get(), POLLIN}, {err.reader.get(), POLLIN}}};
  const auto deadline = std::chrono::steady_clock::now() + kTimeLimit;
  std::array<char, 65536> buffer;
  while (streams[0].fd >= 0 || streams[1].fd >= 0) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    if (poll(streams.data(), streams.size(), 1000) <= 0) continue;
    for (pollfd& stream : streams) {
      if (stream.revents == 0) continue;
      std::string& text = stream.fd == out.reader.get() ? outcome.out : outcome.err;
      const ssize_t size = read(stream.fd, buffer.data(), buffer.size());
      if (size > 0) text.append(buffer.data(), static_cast<size_t>(size));
      if (size == 0) stream.fd = -1;
      if ((size < 0 && errno != EINTR) || text.size() > kMaxFileSize) return false;
    }
  }
  return true;
}

}  // namespace

Program::Outcome Program::run() const {
  Pipe out(words.at(0));
  Pipe err(words.at(0));
  const pid_t child = start(*this, std::move(out.writer), std::move(err.writer));
  Outcome outcome;
  const bool is_complete = collect(out, err, outcome);
  if (!is_complete) kill(child, SIGKILL);
  int status = 0;
  outcome.succeeded = waitpid(child, &status, 0) == child && status == 0;
  if (is_complete) return outcome;
  throw CannotDecide("program_failed",
                     fmt::format("{} ran for over {} minutes, or printed over {} MiB",
                                 printable(words[0]), kTimeLimit.count(), kMaxFileSize >> 20));
}

std::string Program::output() const {
  Outcome outcome = run();
  if (outcome.succeeded) return std::move(outcome.out);
  // The cause comes last, after any log lines.
  const std::string message = joined(words_of(outcome.err, "\r\n"), " ");
  const size_t start = message.size() - std::min(message.size(), kMaxMessageSize);
  throw CannotDecide("program_failed", printable(words[0] + " failed: " + message.substr(start)));
}

}  // namespace verbatim::pss
