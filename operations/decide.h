#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "initdata/source.h"
#include "operations/answer.h"
#include "policy/agent.h"
#include "policy/explain/explanation.h"

namespace verbatim::operations {

// Throws BadInput, or CannotDecide where the document has no policy. Both name the source.
rego::Policy compile_policy(const initdata::Source& source,
                            std::optional<rego::Dialect> dialect = std::nullopt);

struct Decided {
  policy::Decision decision;
  std::optional<policy::Explanation> explanation;  // Of a denial, if they were asked for.
  std::vector<std::string> prints;
};

struct DecideOptions {
  std::string log_name;  // If there is one, an error names it and the line.
  bool explain = false;
  bool trace = false;
};

// Would `agent` serve every request of `log`? `report` gets each decision as it is made.
Answer decide_log(policy::Agent& agent, const std::vector<policy::Request>& log,
                  const DecideOptions& options,
                  const std::function<void(const policy::Request&, const Decided&)>& report);

// "requests.jsonl: line 3".
std::string place_in_log(const std::string& log_name, const policy::Request& request);

}  // namespace verbatim::operations
