#include "pss/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>

#include <array>
#include <chrono>
#include <csignal>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/spawn.h"

namespace verbatim::pss {
namespace {

constexpr std::chrono::minutes kTimeLimit(5);
constexpr size_t kMaxMessageSize = 1000;

struct Pipe {
  explicit Pipe(const std::string& name) {
    std::array<int, 2> ends = {};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw cannot("run " + name, errno);
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

Words environment_with(const Words& variables) {
  Words all = variables;
  for (const std::string& text : inherited_environment()) {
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
    throw cannot("run " + name, errno);
  }
  return spawn(program.words, environment_with(program.variables), program.folder,
               {input.get(), out.get(), err.get()});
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
  outcome.succeeded = wait_for_exit(child) == 0;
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
