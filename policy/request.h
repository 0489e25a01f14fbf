#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "policy/rego/value.h"

namespace verbatim::policy {

// The question that the agent puts to each new policy. No host can send it.
inline constexpr std::string_view kAllowFailures = "AllowRequestsFailingPolicy";

// One call from the host to the agent.
struct Request {
  std::string kind;  // The rule that decides it, such as "CreateContainerRequest".
  rego::Value body;
  size_t line = 0;  // In its log.
};

inline bool is_start_up(const Request& request) { return request.kind == kAllowFailures; }
// Every real log begins with that question, whose safe answer is no. So a no counts against a log
// only if it has nothing else.
bool has_only_start_up(const std::vector<Request>& log);

// The agent pastes a kind into a query, so only the name of a message means the same here.
bool is_message_name(std::string_view name);

// What a request asks the agent to start.
struct Process {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  uint32_t uid = 0;
};

// The process of a CreateContainerRequest or an ExecProcessRequest. Throws BadInput for any other
// request, and for a field of the wrong type.
Process process_of(const Request& request);

}  // namespace verbatim::policy
