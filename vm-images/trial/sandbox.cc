#include "vm-images/trial/sandbox.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <poll.h>
#include <re2/re2.h>
#include <seccomp.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>

#include "base/escape.h"
#include "vm-images/trial/pretend_disk.h"

namespace verbatim::image {
namespace {

using namespace std::literals;

constexpr auto kLifetime = 30s;
constexpr size_t kKeptOutput = 32768;

// Root in the sandbox is this thread's user outside it, who must not own the kernel's settings.
// The bare system calls change this thread alone.
void give_up_root() {
  constexpr long kNobody = 65534;
  if (geteuid() != 0) return;
  if (syscall(SYS_setresgid, kNobody, kNobody, kNobody) != 0 ||
      syscall(SYS_setgroups, 0, nullptr) != 0 ||
      syscall(SYS_setresuid, kNobody, kNobody, kNobody) != 0) {
    throw CannotDecide("no_sandbox", cannot("run it as the user nobody", errno).what());
  }
}

}  // namespace

Sandbox::Sandbox(const Setup& setup) : deadline_(std::chrono::steady_clock::now() + kLifetime) {
  Words words = {"bwrap",
                 "--unshare-all",
                 "--unshare-user",
                 "--uid",
                 "0",
                 "--gid",
                 "0",
                 "--cap-add",
                 "ALL",
                 "--die-with-parent",
                 "--new-session",
                 "--clearenv",
                 "--proc",
                 "/proc",
                 "--dev",
                 "/dev",
                 "--dir",
                 "/run",
                 "--dir",
                 "/tmp"};
  std::vector<Descriptor> inherited;
  const auto pass = [&](int descriptor) {
    if (descriptor < 0) throw cannot("give the sandbox a file", errno);
    return std::to_string(inherited.emplace_back(descriptor).get());
  };
  words.insert(words.end(), {"--info-fd", pass(dup(report_.descriptor()))});
  for (const auto& [path, source] : setup.files) {
    words.insert(words.end(),
                 {"--perms", "0755", "--file", pass(open(source.c_str(), O_RDONLY)), path});
  }
  words.insert(words.end(), setup.options.begin(), setup.options.end());
  words.emplace_back("--");
  words.insert(words.end(), setup.command.begin(), setup.command.end());

  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw cannot("make a pipe", errno);
  output_ = Descriptor(ends[0]);
  const Descriptor input(ends[1]);
  const MemoryFile nothing;

  // The filter and the user belong to a thread, and bwrap dies with that thread.
  std::promise<void> start;
  std::future<void> started = start.get_future();
  exit_code_ = std::async(std::launch::async, [&, start = std::move(start)]() mutable {
    pid_t child = 0;
    try {
      give_up_root();
      questions_ = intercept_stat();
      child = spawn(words, {}, "/", {nothing.descriptor(), input.get(), input.get()});
      bwrap_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
    } catch (...) {
      start.set_exception(std::current_exception());
      return -1;
    }
    start.set_value();
    return wait_for_exit(child);
  });
  started.get();
}

Sandbox::~Sandbox() { stop(); }

void Sandbox::stop() {
  syscall(SYS_pidfd_send_signal, bwrap_.get(), SIGKILL, nullptr, 0);
  // The library keeps one listener for the whole process, until it is told to forget it.
  seccomp_reset(nullptr, 0);
}

bool Sandbox::wait(int descriptor, std::chrono::milliseconds pause) {
  using Clock = std::chrono::steady_clock;
  for (const auto until = Clock::now() + pause; !has_ended();) {
    const auto now = Clock::now();
    if (now >= deadline_) {
      throw BadInput("agent_differs", "it was not done after 30 seconds, and said " + last_words());
    }
    if (now >= until) break;
    std::array<pollfd, 3> watched = {
        {{descriptor, POLLIN}, {questions_.get(), POLLIN}, {output_.get(), POLLIN}}};
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(std::min(until, deadline_) - now);
    poll(watched.data(), watched.size(), static_cast<int>(left.count()));
    if (watched[0].revents != 0) return true;
    if ((watched[1].revents & POLLIN) != 0) answer_stat(questions_);
    if (watched[2].revents == 0) continue;
    std::array<char, kKeptOutput> part;
    const ssize_t size = read(output_.get(), part.data(), part.size());
    if (size <= 0) output_ = Descriptor();
    text_.append(part.data(), static_cast<size_t>(std::max<ssize_t>(size, 0)));
    text_.erase(0, text_.size() - std::min(text_.size(), kKeptOutput));
  }
  return false;
}

std::string Sandbox::last_words() const {
  // The agent turns Rust's backtraces on, and their frames would push the cause out.
  std::string text = text_;
  RE2::GlobalReplace(&text, R"((\n|\\n) +\d+: [^\n\\]*)", "");
  return quote(text.substr(text.size() - std::min<size_t>(text.size(), 400)));
}

bool Sandbox::wait_for_end() {
  while (!has_ended()) wait(-1, kLifetime);
  return exit_code_.get() == 0;
}

Descriptor Sandbox::find(const std::string& path) const {
  std::array<char, 256> report = {};
  pid_t first = 0;
  if (pread(report_.descriptor(), report.data(), report.size() - 1, 0) <= 0 ||
      !RE2::PartialMatch(report.data(), R"("child-pid": (\d+)\D)", &first)) {
    return Descriptor();
  }
  // Until bwrap has made the sandbox's root, that process has this machine's.
  const Descriptor root(open(fmt::format("/proc/{}/root", first).c_str(), O_PATH | O_CLOEXEC));
  if (faccessat(root.get(), "trial", F_OK, AT_SYMLINK_NOFOLLOW) != 0) return Descriptor();
  const open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
  return Descriptor(
      static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof(how))));
}

}  // namespace verbatim::image
