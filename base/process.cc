#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/utf8.h"

namespace verbatim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMaxComplaint = 2000;
constexpr size_t kMaxCause = 1000;
constexpr std::chrono::seconds kTimeToCleanUp(1);

// One output of a child.
struct Stream {
  // Reads what is there now, or until the text is over `limit`.
  void drain(size_t limit) {
    std::array<char, 65536> buffer;
    while (reader && text.size() <= limit) {
      const ssize_t size = read(reader.get(), buffer.data(), buffer.size());
      if (size < 0 && errno == EAGAIN) return;
      if (size < 0 && errno != EINTR) error = errno;
      if (size > 0) text.append(buffer.data(), static_cast<size_t>(size));
      if (size == 0 || error != 0) reader = Descriptor();
    }
  }

  // Returns the end that the child writes to.
  Descriptor open() {
    std::array<int, 2> ends = {};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw cannot("make a pipe", errno);
    reader = Descriptor(ends[0]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return Descriptor(ends[1]);
  }

  Descriptor reader;
  std::string text;
  int error = 0;
};

// Leaves the child to be waited for, so that its id is not reused.
bool has_ended(pid_t child) {
  siginfo_t info = {};
  return waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

// Whether the child ends within both limits. The end of its streams is not waited for: a daemon
// that it started, such as ssh's shared connection, may keep them open.
bool follow(pid_t child, std::chrono::milliseconds time, size_t max_output, Stream& out,
            Stream& err) {
  const Clock::time_point deadline = Clock::now() + time;
  // Readable at the child's end. Kernels before 5.3 have none, and the loop then looks more often.
  const Descriptor end(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  for (;;) {
    const bool is_last = has_ended(child);
    out.drain(max_output);
    err.drain(max_output);
    if (std::max(out.text.size(), err.text.size()) > max_output) return false;
    if (is_last || Clock::now() > deadline) return is_last;
    std::array<pollfd, 3> events = {
        {{out.reader.get(), POLLIN}, {err.reader.get(), POLLIN}, {end.get(), POLLIN}}};
    poll(events.data(), events.size(), end ? 100 : 1);
  }
}

// Gives the child `time` to end by itself. SIGTERM comes next, so that git can remove its lock
// files.
void stop(pid_t child, std::chrono::milliseconds time) {
  Stream none;
  if (!follow(child, time, 0, none, none)) kill(child, SIGTERM);
  if (!follow(child, kTimeToCleanUp, 0, none, none)) kill(child, SIGKILL);
  wait_for_exit(child);
}

CannotDecide over_limit(const Program& program) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(program.deadline).count();
  const size_t size = program.max_output;
  return {
      "program_failed",
      fmt::format(
          "{} ran for over {}, or printed over {}", printable(program.words[0]),
          seconds < 120 ? fmt::format("{} s", seconds) : fmt::format("{} minutes", seconds / 60),
          size >> 20 == 0 ? fmt::format("{} bytes", size) : fmt::format("{} MiB", size >> 20))};
}

pid_t start(const Program& program, const std::array<int, 3>& standard) {
  if (program.words.empty()) throw cannot("run a command without words", EINVAL);
  return spawn(program.words, program.environment, program.folder, standard);
}

Finished finish(const Program& program, pid_t child, Stream out, Stream err) {
  try {
    if (!follow(child, program.deadline, program.max_output, out, err)) throw over_limit(program);
    if (const int error = std::max(out.error, err.error)) {
      throw cannot("read the output of " + program.words[0], error);
    }
  } catch (...) {
    stop(child, {});
    throw;
  }
  return {wait_for_exit(child), std::move(out.text), std::move(err.text)};
}

}  // namespace

std::string Finished::complaint() const {
  const std::string_view text = utf8::trim(err).substr(0, kMaxComplaint);
  return text.empty() ? "it ended without a message" : printable(replaced(text, "\n", "; "));
}

// The input is a file, so that writing it can neither block nor raise SIGPIPE.
Finished Program::run() const {
  const MemoryFile in(input);
  fcntl(in.descriptor(), F_SETFD, FD_CLOEXEC);
  Stream out;
  Stream err;
  const pid_t child = start(*this, {in.descriptor(), out.open().get(), err.open().get()});
  return finish(*this, child, std::move(out), std::move(err));
}

std::string Program::output() const {
  Finished finished = run();
  if (finished.succeeded()) return std::move(finished.out);
  std::string message;
  for (const char byte : finished.err) {
    const bool ends_line = byte == '\r' || byte == '\n';
    if (!ends_line || (!message.empty() && message.back() != '\n'))
      message += ends_line ? '\n' : byte;
  }
  if (message.ends_with('\n')) message.pop_back();
  // The cause comes last, after any log lines.
  message.erase(0, message.size() - std::min(message.size(), kMaxCause));
  throw CannotDecide("program_failed",
                     printable(words[0] + " failed: " + replaced(message, "\n", " ")));
}

bool Program::run_attended() const {
  const pid_t child = start(*this, {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO});
  return finish(*this, child, Stream(), Stream()).succeeded();
}

Words environment_with(const Words& entries) {
  Words all = entries;
  for (const std::string& inherited : inherited_environment()) {
    const auto replaces = [&](const std::string& entry) {
      return entry.starts_with(inherited.substr(0, inherited.find('=') + 1));
    };
    if (std::ranges::none_of(entries, replaces)) all.push_back(inherited);
  }
  return all;
}

MemoryFile::MemoryFile(std::string_view bytes) : file_(memfd_create("verbatim", 0)) {
  if (!file_ || pwrite(file_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw cannot("make a file in memory", errno);
  }
}

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

// A socket, unlike a pipe, can be written to without the risk of SIGPIPE.
Dialogue::Dialogue(Program program) : program_(std::move(program)) {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw cannot("make a socket", errno);
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  child_ = start(program_, {theirs.get(), theirs.get(), errors_.descriptor()});
}

Dialogue::~Dialogue() {
  socket_ = Descriptor();
  stop(child_, program_.deadline);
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
  pollfd answer = {socket_.get(), POLLIN};
  const int ready = poll(&answer, 1, static_cast<int>(program_.deadline.count()));
  if (ready == 0 || received_.size() > program_.max_output) throw over_limit(program_);
  std::array<char, 65536> buffer;
  const ssize_t size = ready < 0 ? -1 : recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (size > 0) {
    received_.append(buffer.data(), static_cast<size_t>(size));
  } else if (size == 0 || errno != EINTR) {
    fail();
  }
}

void Dialogue::fail() const {
  const Finished finished = {.err = read_file(errors_.path())};
  throw BadInput("cannot_run",
                 fmt::format("{} stopped: {}", printable(program_.words[0]), finished.complaint()));
}

}  // namespace verbatim
