// How the commands grow with a repository: `pss fix` with its workloads, `digest` with its pods.

#include <fmt/core.h>

#include <filesystem>

#include "bench/programs.h"
#include "tests/support/stack_pods.h"

namespace verbatim::bench {
namespace {

using namespace testing;

std::string deployment(size_t number) {
  return fmt::format(R"(---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-{0}
  namespace: shop
spec:
  selector:
    matchLabels: {{app: web-{0}}}
  template:
    metadata:
      labels: {{app: web-{0}}}
    spec:
      securityContext:
        runAsUser: 1000
      containers:
        - name: main  # The one that matters.
          image: registry.invalid/web:1
          ports:
            - containerPort: 8080
)",
                     number);
}

// Times the first run on a new repository, which makes the branches.
void time_fix(State& state, bool is_kustomization, size_t count) {
  const std::string tools = build_path("pss-tools/bin");
  if (!require(state, !is_kustomization || std::filesystem::exists(tools + "/kubectl"),
               "needs kubectl: run tests/pss/install-tools")) {
    return;
  }
  const TemporaryFolder repository;
  std::string all;
  std::string resources = "resources:\n";
  for (size_t i = 0; i < count; ++i) {
    all += deployment(i);
    if (!is_kustomization) continue;
    repository.write(fmt::format("web-{}.yaml", i), deployment(i));
    resources += fmt::format("  - web-{}.yaml\n", i);
  }
  repository.write(is_kustomization ? "kustomization.yaml" : "all.yaml",
                   is_kustomization ? resources : all);
  for (const Words& words : std::vector<Words>{{"init"},
                                               {"config", "user.name", "Bench"},
                                               {"config", "user.email", "bench@example.invalid"},
                                               {"config", "commit.gpgSign", "false"},
                                               {"add", "--all"},
                                               {"commit", "--message=Start"}}) {
    run_program(Words{"git", "-C", repository.path()} + words);
  }
  const std::string plan =
      repository.write("plan", run_verbatim({"pss", "classify", "-", "--json"}, all).out);
  time_program(state,
               {"env", "PATH=" + tools + ":/usr/bin:/bin", build_path("bin/verbatim"), "pss", "fix",
                plan, "--repo", repository.path()},
               0);
}

// Each pod has genpolicy's whole policy.
void time_digest(State& state, size_t count) {
  const std::string pod = "---\n" + StackPod{"plain"}.manifest();
  std::string all;
  for (size_t i = 0; i < count; ++i) all += pod;
  const TemporaryFolder folder;
  time_program(state, {build_path("bin/verbatim"), "digest", folder.write("pods.yaml", all)}, 0);
  state.counters["file_MB"] = static_cast<double>(all.size()) / 1e6;
}

const bool kAdded = [] {
  for (const size_t count : {25U, 100U, 200U, 800U}) {
    add(fmt::format("repository/fix-one-file/{}", count), [=](State& state) {
      time_fix(state, false, count);
    })->Iterations(1);
  }
  for (const size_t count : {10U, 50U, 200U}) {
    add(fmt::format("repository/fix-kustomization/{}", count), [=](State& state) {
      time_fix(state, true, count);
    })->Iterations(1);
  }
  for (const size_t count : {200U, 2000U}) {
    add(fmt::format("repository/digest/{}", count), [=](State& state) {
      time_digest(state, count);
    })->Iterations(1);
  }
  return true;
}();

}  // namespace
}  // namespace verbatim::bench
