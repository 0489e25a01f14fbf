// What `harden --strict` costs: in the guest for each create, and once for a file of many pods.

#include <fmt/core.h>

#include "base/text.h"
#include "bench/programs.h"
#include "initdata/annotation.h"
#include "policy/rego/value_json.h"
#include "tests/support/oracle.h"
#include "tests/support/stack_pods.h"

namespace verbatim::bench {
namespace {

using namespace testing;

// The create of the pod's first container after the pause container.
void create_on_regorus(State& state, const StackPod& pod, bool is_guarded) {
  Oracle regorus(kAgentOracle);
  regorus.ask({"load", is_guarded ? guarded(pod.policy()) : pod.policy(), "v1"});
  size_t creates = 0;
  std::string create;
  for (const policy::Request& request : pod.requests()) {
    create = rego::to_json(request.body);
    if (request.kind == policy::kCreateContainer && ++creates == 2) break;
    regorus.ask({"decide", request.kind, create});
  }
  while (state.KeepRunning()) {
    const Words reply = regorus.ask({"time", policy::kCreateContainer, create}).parts;
    if (!require(state, reply.back().starts_with(R"({"allowed":true)"), reply.back())) break;
    state.SetIterationTime(std::stod(reply[0]));
  }
}

// Each has another policy, as the pods of a real file do.
void harden_pods(State& state, size_t count, const Words& flags) {
  const StackPod pod = {"plain"};
  const initdata::Source source = initdata::read_source(pod.manifest(), pod.name);
  std::string file;
  for (size_t i = 0; i < count; ++i) {
    const std::string name = fmt::format("pod-{}", i);
    const std::string value = initdata::make_annotation(replaced(source.measured, pod.name, name));
    file += replaced(replaced(pod.manifest(), source.annotation_value, value), "name: " + pod.name,
                     "name: " + name) +
            "---\n";
  }
  const TemporaryFolder folder;
  time_program(state,
               Words{build_path("bin/verbatim"), "harden", folder.write("pods.yaml", file), "-o",
                     folder.write("out.yaml", "")} +
                   flags,
               0);
}

const bool kAdded = [] {
  for (const char* name : {"plain", "deployment", "volumes"}) {
    for (const bool is_guarded : {false, true}) {
      add_self_timed(fmt::format("guard/regorus/{}/{}", name, is_guarded ? "guarded" : "stock"),
                     [=](State& state) { create_on_regorus(state, {name}, is_guarded); });
    }
  }
  for (const size_t count : {100U, 200U, 400U}) {
    add(fmt::format("harden/plain/{}", count),
        [=](State& state) { harden_pods(state, count, {}); });
    add(fmt::format("harden/strict/{}", count), [=](State& state) {
      harden_pods(state, count, {"--strict", "--allow", "image-tag"});
    });
  }
  return true;
}();

}  // namespace
}  // namespace verbatim::bench
