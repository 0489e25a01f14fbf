#pragma once

#include <optional>

#include "vm-images/trial/sandbox.h"

namespace verbatim::image {

inline constexpr const char* kAgentSocket = "/run/agent.sock";

// As much of the agent's ttrpc service (Kata's agent.proto and oci.proto) as a trial needs.
class AgentClient {
 public:
  // The agent answered with this error.
  struct Refusal : BadInput {
    using BadInput::BadInput;
  };

  struct Process {
    Words arguments;
    Words environment;
  };

  // Empty if the agent ends without serving.
  static std::optional<AgentClient> connect(Sandbox& sandbox);

  // Each throws Refusal, or BadInput if there is no answer. There is one container.
  void create_sandbox();
  void start_container(const Process& process);
  void exec(const std::string& name, const Process& process);
  // Whether it exits with 0. `name` is empty for the container's own process.
  bool succeeds(const std::string& name);

 private:
  AgentClient(Sandbox& sandbox, Descriptor socket)
      : sandbox_(&sandbox), socket_(std::move(socket)) {}

  std::string call(const std::string& method, const std::string& request);
  std::string receive(size_t size);

  Sandbox* sandbox_;
  Descriptor socket_;
  uint32_t stream_ = 1;
};

}  // namespace verbatim::image
