// The shim starts the real `kata-agent init`, and passes the handshake between it and the agent:
//
//   agent <-- pipes --> shim <-- pipes --> kata-agent init --fork--> the process
//
// The agent's own code still does all the work of making a container. The shim only masks the
// environment on its way in (mask.h), and restores it when the program is loaded (tracer.h).

#include "agent-shim/relay.h"

#include <array>
#include <charconv>
#include <csignal>
#include <cstdlib>

#include "agent-shim/channel.h"
#include "agent-shim/confine.h"
#include "agent-shim/messages.h"
#include "agent-shim/start_signal.h"
#include "agent-shim/system.h"
#include "agent-shim/tracer.h"

namespace verbatim::shim {
namespace {

using enum Message::Type;

// For any one step of the handshake, beyond the time that hooks may take.
constexpr std::chrono::seconds kPatience{60};

int number_in(std::string_view text, std::string_view what) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number <= 1) {
    refuse("protocol", "the agent's " + std::string(what) + " is not recognised");
  }
  return number;
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The child inherits all that the agent passed on, but finds new pipes under the old numbers.
std::array<Descriptor, 2> start_real_init(char** argv, int from_agent, int to_agent) {
  auto [child_in, to_child] = make_pipe();
  auto [from_child, child_out] = make_pipe();
  // The agent's path leads to the shim, but this link to the file that it is running.
  const std::string agent = "/proc/" + std::to_string(getppid()) + "/exe";
  // Not posix_spawn, which would leave two signals ignored in the container.
  if (checked(fork(), "start the agent's init") == 0) {
    if (dup2(child_in.get(), from_agent) >= 0 && dup2(child_out.get(), to_agent) >= 0) {
      execv(agent.c_str(), argv);
    }
    _exit(1);
  }
  return {std::move(from_child), std::move(to_child)};
}

class Relay {
 public:
  Relay(int from_agent, int to_agent)
      : from_agent_(from_agent),
        to_agent_(to_agent),
        agent_("the agent", Descriptor(from_agent), Descriptor(to_agent), waiter()) {}

  void run(char** argv) {
    const bool is_create = variable("INIT") == "true";
    if (!is_create && variable("INIT") != "false")
      refuse("protocol", "the agent's INIT is not recognised");
    auto [from_child, to_child] = start_real_init(argv, from_agent_, to_agent_);
    const Descriptor start_signal =
        is_create ? tie_start_signal_to_shim(number_in(variable("FIFO_FD"), "FIFO_FD"))
                  : Descriptor();
    // The agent waits for the end of its log pipe, and a container's reader for that of its output.
    close_all_except({STDERR_FILENO, from_agent_, to_agent_, from_child.get(), to_child.get(),
                      start_signal.get()});
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    tracer_.emplace();
    child_.emplace("the new process", std::move(from_child), std::move(to_child), waiter());
    is_create ? create() : exec();
    tracer_->release();
  }

  // Gives the caller the cause: as the request's error while that is open, and else on the
  // process's standard error.
  void fail(const Error& error) {
    if (!agent_.is_open()) return report(error.what());
    const bool is_own = error.reason() != "init_failed";
    agent_.send({kFailure, (is_own ? "verbatim-shim: " : "") + std::string(error.what())});
  }

 private:
  Channel::Wait waiter() {
    return [this](int descriptor, short events) {
      tracer_.value().wait_for(descriptor, events, patience_);
    };
  }

  static Message expect(Channel& sender, Message::Type type) {
    Message message = sender.receive();
    if (message.type == kFailure) refuse("init_failed", std::move(message.body));
    if (message.type != type) refuse("protocol", "the agent's handshake is not recognised");
    return message;
  }

  void pass_down(Message::Type type) { child_->send(expect(agent_, type)); }
  void pass_up() { agent_.send(expect(*child_, kSuccess)); }

  // All that create and exec have in common.
  void prepare(bool is_create) {
    const Message pid = expect(*child_, kData);
    tracer_->attach(number_in(pid.body, "process id"), /*with_hooks=*/is_create);
    agent_.send(pid);
    confine(Task::kRelay);  // Before anything that the host wrote is read.

    Message spec = expect(agent_, kData);
    if (is_create) {
      Hooks hooks = mask_hooks(spec.body);
      tracer_->expect_hooks(std::move(hooks.environments));
      patience_ += hooks.time_allowed;
    }
    child_->send(spec);
    pass_up();

    Message process = expect(agent_, kData);
    tracer_->expect(mask_process(process.body));
    child_->send(process);
    pass_up();

    pass_down(kData);  // The container's state.
    pass_up();
    pass_down(kData);     // Its cgroups.
    pass_up();            // Any user namespace is made.
    pass_down(kSuccess);  // Its ids are mapped, and the cgroups joined.
  }

  void create() {
    prepare(/*is_create=*/true);
    pass_up();            // The root is mounted.
    pass_down(kSuccess);  // Prestart hooks have run.
    pass_up();            // The process waits for StartContainer.
    agent_.close();
    // The agent is free now, and a container may wait for ever to be started.
    tracer_->wait_for_exec(std::nullopt);
  }

  // An exec runs its program at once, so the answer can wait until the environment is known.
  void exec() {
    prepare(/*is_create=*/false);
    const Message ready = expect(*child_, kSuccess);
    tracer_->wait_for_exec(patience_);
    agent_.send(ready);
  }

  int from_agent_;
  int to_agent_;
  std::chrono::seconds patience_ = kPatience;
  std::optional<Tracer> tracer_;
  Channel agent_;
  std::optional<Channel> child_;
};

}  // namespace

int relay(char** argv) {
  Relay relay(number_in(variable("CRFD_FD"), "CRFD_FD"), number_in(variable("CWFD_FD"), "CWFD_FD"));
  try {
    relay.run(argv);
    return 0;
  } catch (const Error& error) {
    relay.fail(error);
    return 1;
  }
}

}  // namespace verbatim::shim
