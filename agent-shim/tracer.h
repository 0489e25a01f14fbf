#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <vector>

#include "agent-shim/mask.h"
#include "base/descriptor.h"

namespace verbatim::shim {

// Holds a process, and the hooks that it runs, at the moment when execve has loaded a program and
// not yet run it. There it puts the approved environment in place and reads it back.
//
// Whatever is still held when the shim ends, for any reason, is killed by the kernel. So every
// failure here simply throws.
class Tracer {
 public:
  // Blocks SIGCHLD, so make it after starting any child.
  Tracer();

  void attach(pid_t process, bool with_hooks);
  void expect(MaskedEnvironment environment) { environment_ = std::move(environment); }
  void expect_hooks(std::vector<MaskedEnvironment> environments) {
    hooks_ = std::move(environments);
  }

  // Each wait passes on the traced processes' signals meanwhile, and throws after `patience`.
  using Patience = std::optional<std::chrono::milliseconds>;
  void wait_for(int descriptor, short events, Patience patience);
  // Until the process has its environment, or has ended.
  void wait_for_exec(Patience patience);

  // Lets the process run its program.
  void release() const;

 private:
  enum class State { kPreparing, kReady, kEnded };

  bool wait_once(int descriptor, short events, Patience& patience);
  void handle(pid_t pid, int status);
  void deliver(pid_t pid) const;

  Descriptor child_signals_;
  pid_t process_ = 0;
  State state_ = State::kPreparing;
  std::optional<MaskedEnvironment> environment_;
  std::vector<MaskedEnvironment> hooks_;
};

}  // namespace verbatim::shim
