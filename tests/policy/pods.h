#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/file.h"
#include "initdata/source.h"
#include "policy/request_log.h"
#include "tests/support/probe.h"

namespace verbatim::testing {

// A generated policy, with the requests that an honest host made under it.
struct HonestPod {
  std::string name;
  std::string policy;
  std::string log;

  std::vector<policy::Request> requests() const { return policy::read_request_log(log); }
};

inline HonestPod probe_pod() {
  return {"probe", probe_policy(), read_shared("probe/allowed.jsonl")};
}

// The probe, then the recorded pods.
inline std::vector<HonestPod> honest_pods() {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(shared_path("recorded"))) {
    if (entry.is_directory()) names.insert(entry.path().filename());
  }
  std::vector<HonestPod> pods = {probe_pod()};
  for (const std::string& name : names) {
    pods.push_back({name, read_shared("recorded/" + name + "/policy.rego"),
                    read_shared("recorded/" + name + "/inputs.txt")});
  }
  return pods;
}

inline std::vector<initdata::Source> published_policies() {
  std::vector<initdata::Source> all;
  for (const auto& entry : std::filesystem::directory_iterator(shared_path("manifests"))) {
    if (entry.path().extension() != ".yaml" && entry.path().extension() != ".toml") continue;
    const auto sources = initdata::read_sources(read_file(entry.path()), entry.path().string());
    all.insert(all.end(), sources.begin(), sources.end());
  }
  return all;
}

}  // namespace verbatim::testing
