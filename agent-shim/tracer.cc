#include "agent-shim/tracer.h"

#include <poll.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "agent-shim/loaded_environment.h"
#include "agent-shim/system.h"

namespace verbatim::shim {
namespace {

// A process can be killed at any moment, which waitpid then reports.
void resume(__ptrace_request how, pid_t pid, long signal = 0) {
  if (ptrace(how, pid, 0, signal) != 0 && errno != ESRCH) checked(-1, "resume the process");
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
  const LoadedEnvironment environment(pid);
  const std::string found = environment.read();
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
  environment.overwrite(*approved);
  if (environment.read() != *approved) {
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
