#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "cli/source_argument.h"
#include "policy/agent.h"

namespace verbatim::cli {

// What `eval` and `run` share: deciding each request of a log under a policy.
class Replay {
 public:
  struct Arguments {
    SourceArgument source;
    std::string log;
    std::optional<std::string> rego;
    bool trace = false;
    bool json = false;

    void declare(Command command);
  };

  // Reads the policy and the whole log, so that bad input is found before any result is given.
  explicit Replay(const Arguments& arguments);

  // Passes each line of results to `print`. Yes, if the agent would serve every request.
  Exit decide_all(const std::function<void(std::string_view)>& print);

  const policy::Request& last_request() const { return requests_.back(); }
  // "requests.jsonl: line 3".
  std::string place_of(const policy::Request& request) const;

 private:
  const Arguments& arguments_;
  initdata::Source source_;
  rego::Policy policy_;
  std::vector<policy::Request> requests_;
};

}  // namespace verbatim::cli
