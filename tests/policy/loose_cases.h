#pragma once

#include <sstream>

#include "policy/agent.h"
#include "policy/rego/value_json.h"
#include "policy/state_patch.h"
#include "policy/values.h"
#include "tests/policy/pods.h"

namespace verbatim::testing {

// The probe's policy after a JSON Patch of its data.
inline std::string patched_probe(const rego::Value& patch) {
  static const std::string kRules = probe_rules();
  const rego::Value data = rego::parse_json(read_shared("probe/policy_data.json"));
  return kRules + rego::to_json(policy::StatePatch(patch).applied_to(data));
}

// The same with more listed variables for the probe container.
inline std::string probe_listing(const std::vector<std::string>& entries) {
  std::string patch;
  for (const std::string& entry : entries) {
    patch += R"(,{"op": "add", "path": "/containers/1/OCI/Process/Env/-", "value": )" +
             Json(entry).dump() + "}";
  }
  return patched_probe(rego::parse_json("[" + patch.substr(1) + "]"));
}

// One line of probe/loose-env.jsonl.
struct LooseCase {
  std::string group;
  std::string name;
  rego::Value policy_patch;
  policy::Request request;
  rego::Value pstate;
  bool is_allowed;
};

inline std::vector<LooseCase> loose_cases() {
  const std::vector<policy::Request> honest = probe_pod().requests();
  std::vector<LooseCase> cases;
  std::istringstream lines(read_shared("probe/loose-env.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    const rego::Value item = rego::parse_json(line);
    policy::Request request = honest.at(std::stoul(rego::to_json(item["base_request"])));
    request.body = policy::StatePatch(item["request_patch"]).applied_to(request.body);
    cases.push_back({std::string(item["group"].as_string()), std::string(item["name"].as_string()),
                     item["policy_patch"], request, item["pstate"],
                     item["verdict"].as_string() == "allow"});
  }
  return cases;
}

}  // namespace verbatim::testing
