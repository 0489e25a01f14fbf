#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "initdata/source.h"
#include "policy/harden/versions.h"
#include "policy/request_log.h"
#include "tests/support/files.h"

namespace verbatim::testing {

// A pod that ran under containerd, Kata 4.1.0 and its own generated policy.
struct StackPod {
  std::string name;

  std::string manifest() const { return read_shared("stack/" + name + "/pod.yaml"); }
  std::string policy() const { return initdata::read_source(manifest(), name).policy.value_or(""); }

  // As the agent logged them.
  std::vector<policy::Request> requests() const {
    auto all = policy::read_request_log(read_shared("stack/" + name + "/policy.jsonl"));
    std::erase_if(all, [](const auto& request) { return request.kind == policy::kAllowFailures; });
    return all;
  }
};

// Without what only the manifest says. That node knew each image by a tag too.
inline std::string guarded(const std::string& text) {
  return policy::harden_strictly(rego::Outline(rego::Policy(text)),
                                 {.allowed = {policy::guard::Opening::kImageTag}})
      .text;
}

// The same policy_data, under rules that allow every request that a pod makes.
inline std::string with_rules_that_allow_all(const StackPod& pod) {
  std::set<std::string> kinds = {"SetPolicyRequest", "ExecProcessRequest", "ReadStreamRequest",
                                 "WriteStreamRequest", std::string(policy::kAllowFailures)};
  for (const policy::Request& request : pod.requests()) kinds.insert(request.kind);
  std::string text = "package agent_policy\n";
  for (const std::string& kind : kinds) text += kind + " := true\n";
  const std::string stock = pod.policy();
  return text + stock.substr(stock.rfind("\npolicy_data := "));
}

inline std::vector<StackPod> stack_pods() {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(shared_path("stack"))) {
    if (std::filesystem::exists(entry.path() / "policy.jsonl"))
      names.insert(entry.path().filename());
  }
  std::vector<StackPod> pods;
  pods.reserve(names.size());
  for (const std::string& name : names) pods.push_back({name});
  return pods;
}

}  // namespace verbatim::testing
