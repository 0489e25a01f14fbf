#include "agent-shim/tracer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <charconv>
#include <csignal>

#include "agent-shim/system.h"
#include "base/file.h"

namespace verbatim::shim {
namespace {

// A process can be killed at any moment, which waitpid then reports.
void resume(__ptrace_request how, pid_t pid, long signal = 0) {
  if (ptrace(how, pid, 0, signal) != 0 && errno != ESRCH) checked(-1, "resume the process");
}

// env_start, field 50 of proc(5)'s stat. Field 2, the name, may hold spaces and ends at the last
// ")".
off_t environment_address(const std::string& folder) {
  const std::string stat = read_file(folder + "stat");
  size_t at = stat.rfind(')');
  for (int field = 2; field < 50 && at != stat.npos; ++field) at = stat.find(' ', at + 1);
  off_t address = 0;
  if (at != stat.npos) std::from_chars(&stat[at + 1], stat.data() + stat.size(), address);
  if (address <= 0) refuse("env_address", "the kernel does not say where the environment is");
  return address;
}

}  // namespace

Tracer::Tracer() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  checked(sigprocmask(SIG_BLOCK, &signals, nullptr), "block SIGCHLD");
  child_signals_ = Descriptor(checked(signalfd(-1, &signals, SFD_NONBLOCK), "watch SIGCHLD"));
}

void Tracer::attach(pid_t process, bool with_hooks) {
  const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC |
                       (with_hooks ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
  checked(ptrace(PTRACE_SEIZE, process, 0, options), "trace the new process");
  process_ = process;
}

void Tracer::deliver(pid_t pid) const {
  const std::string folder = "/proc/" + std::to_string(pid) + "/";
  const std::string found = read_file(folder + "environ");
  std::optional<std::string> approved;
  if (pid != process_) {
    for (const MaskedEnvironment& hook : hooks_) {
      if (!approved) approved = hook.unmask(found, /*agent_adds_home=*/false);
    }
  } else if (environment_) {
    approved = environment_->unmask(found, /*agent_adds_home=*/true);
  }
  if (!approved)
    refuse("env_changed", "the agent prepared another environment than the approved one");
  if (*approved == found) return;

  // Kata's kernel has no process_vm_writev.
  const Descriptor memory(
      checked(open((folder + "mem").c_str(), O_WRONLY), "open the process's memory"));
  checked(pwrite(memory.get(), approved->data(), approved->size(), environment_address(folder)),
          "write the environment");
  if (read_file(folder + "environ") != *approved) {
    refuse("env_changed", "the environment that the kernel reports is not the approved one");
  }
}

void Tracer::handle(pid_t pid, int status) {
  const int event = status >> 16;
  if (!WIFSTOPPED(status)) {
    if (pid == process_) state_ = State::kEnded;
  } else if (event == PTRACE_EVENT_EXEC) {
    deliver(pid);
    if (pid == process_) {
      state_ = State::kReady;
    } else {
      resume(PTRACE_DETACH, pid);
    }
  } else if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
    resume(PTRACE_LISTEN, pid);  // Stopped by a signal: stay so until SIGCONT.
  } else {
    resume(PTRACE_CONT, pid, event == 0 ? WSTOPSIG(status) : 0);
  }
}

// Returns whether `descriptor` is ready. What it waited is taken from `patience`.
bool Tracer::wait_once(int descriptor, short events, Patience& patience) {
  using Clock = std::chrono::steady_clock;
  if (patience && patience->count() <= 0) refuse("timeout", "the handshake has stalled");
  std::array<pollfd, 2> watched = {{{descriptor, events}, {child_signals_.get(), POLLIN}}};
  const Clock::time_point start = Clock::now();
  const int limit =
      patience ? static_cast<int>(std::min<int64_t>(patience->count(), INT32_MAX)) : -1;
  checked(poll(watched.data(), watched.size(), limit), "wait");
  if (patience) *patience -= std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - start);

  signalfd_siginfo signal;
  if (watched[1].revents != 0 && read(child_signals_.get(), &signal, sizeof(signal)) > 0) {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) handle(pid, status);
  }
  return watched[0].revents != 0;
}

void Tracer::wait_for(int descriptor, short events, Patience patience) {
  while (!wait_once(descriptor, events, patience)) {
  }
}

void Tracer::wait_for_exec(Patience patience) {
  while (state_ == State::kPreparing) wait_once(-1, 0, patience);
}

void Tracer::release() const {
  if (state_ == State::kReady) resume(PTRACE_DETACH, process_);
}

}  // namespace verbatim::shim
