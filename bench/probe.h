#pragma once

#include <string>

#include "base/text.h"
#include "policy/rego/value_json.h"
#include "policy/request_log.h"
#include "tests/support/probe.h"

namespace verbatim::bench {

// The probe pod, with more literal variables in both its policy and its request.
struct Probe {
  std::string policy;
  std::string pause;   // The request that creates the sandbox's first container.
  std::string create;  // The one that is timed. If it is denied, that is after all the added ones.

  Probe(size_t variables, bool is_allowed) {
    constexpr size_t kOwnVariables = 19;
    const std::string first = R"("T_TRAILING_NL=)";
    std::string added;
    for (size_t i = kOwnVariables; i < variables; ++i) {
      added += "\"VARIABLE_" + std::to_string(i) + "=value\",\n";
    }
    const auto requests = policy::read_request_log(
        testing::read_shared(is_allowed ? "probe/allowed.jsonl" : "probe/denied-create.jsonl"));
    policy = replaced(testing::probe_policy(), first, added + first);
    pause = rego::to_json(requests[0].body);
    create = replaced(rego::to_json(requests[1].body), first, replaced(added, "\n", "") + first);
  }

  std::string log() const {
    const std::string start = R"({"kind":"CreateContainerRequest","request":)";
    return start + pause + "}\n" + start + create + "}\n";
  }
};

}  // namespace verbatim::bench
