// The probe's create request, from the parsed input to the rule's value, on each engine.

#include <fmt/core.h>

#include "base/json.h"
#include "bench/probe.h"
#include "bench/programs.h"
#include "policy/agent.h"
#include "tests/support/oracle.h"

namespace verbatim::bench {
namespace {

using namespace testing;

constexpr std::string_view kKind = "CreateContainerRequest";

rego::Value data_after_pause(const Probe& probe) {
  policy::Agent agent{rego::Policy(probe.policy)};
  agent.decide({std::string(kKind), rego::parse_json(probe.pause)});
  return agent.data();
}

enum class Mode { kQuiet, kPrints, kCold };

void on_verbatim(State& state, size_t variables, bool is_allowed, Mode mode) {
  const Probe probe(variables, is_allowed);
  const rego::Policy policy(probe.policy);
  const rego::Value data = data_after_pause(probe);
  rego::Evaluator evaluator(policy);
  std::vector<std::string> prints;
  rego::Trace trace;
  if (mode == Mode::kPrints) {
    trace.on_print = [&](uint32_t line, std::string_view text) {
      prints.push_back(fmt::format("agent_policy:{}: {}", line, text));
    };
  }
  // Every container has an id of its own, which the rules put into patterns. So those patterns are
  // new to the evaluator each time, as they are in a guest.
  const std::string id(rego::parse_json(probe.create)["container_id"].as_string());
  rego::Value request;
  while (state.KeepRunning()) {
    state.PauseTiming();
    request =
        rego::parse_json(replaced(probe.create, id, fmt::format("{:064x}", state.iterations())));
    state.ResumeTiming();
    if (mode == Mode::kCold) evaluator = rego::Evaluator(policy);
    prints.clear();
    const rego::Value answer = evaluator.query({{"agent_policy", kKind}}, request, data, trace);
    if (!require(state, answer["allowed"].is_truthy() == is_allowed, "wrong verdict")) break;
  }
}

void on_regorus(State& state, size_t variables) {
  const Probe probe(variables, true);
  Oracle regorus(kAgentOracle);
  regorus.ask({"load", probe.policy, "v1"});
  regorus.ask({"decide", kKind, probe.pause});
  while (state.KeepRunning()) {
    const Words reply = regorus.ask({"time", kKind, probe.create}).parts;
    if (!require(state, reply.back().starts_with(R"({"allowed":true)"), reply.back())) break;
    state.SetIterationTime(std::stod(reply[0]));
  }
}

Words opa_eval(const Probe& probe, const TemporaryFolder& folder) {
  return {oracle_path(kOpa),
          "eval",
          "--fail",
          "--data",
          folder.write("policy.rego", probe.policy),
          "--data",
          folder.write("data.json", rego::to_json(data_after_pause(probe))),
          "--input",
          folder.write("input.json", probe.create),
          fmt::format("data.agent_policy.{}.allowed = true", kKind)};
}

void on_opa(State& state, size_t variables) {
  const TemporaryFolder folder;
  const Words command = opa_eval(Probe(variables, true), folder) + Words{"--metrics"};
  while (state.KeepRunning()) {
    const Outcome outcome = run_program(command);
    if (!require(state, outcome.exit_code == 0, outcome.out)) break;
    const Json metrics = Json::parse(outcome.out).at("metrics");
    state.SetIterationTime(
        static_cast<double>(metrics.at("timer_rego_query_eval_ns").unsigned_integer()) / 1e9);
  }
}

const bool kAdded = [] {
  for (const size_t count : {19U, 190U, 1900U}) {
    for (const bool is_allowed : {true, false}) {
      add(fmt::format("decide/verbatim/{}/{}", count, is_allowed ? "allowed" : "denied"),
          [=](State& state) { on_verbatim(state, count, is_allowed, Mode::kQuiet); });
    }
    add_self_timed(fmt::format("decide/opa/{}/allowed", count), [=](State& state) {
      on_opa(state, count);
    })->Iterations(count == 19 ? 5 : 1);
    if (count == 1900) continue;  // regorus would take minutes.
    add_self_timed(fmt::format("decide/regorus/{}/allowed", count),
                   [=](State& state) { on_regorus(state, count); });
  }
  add("decide/prints", [](State& state) { on_verbatim(state, 19, true, Mode::kPrints); });
  add("decide/cold", [](State& state) { on_verbatim(state, 19, true, Mode::kCold); });

  // Verbatim decides two requests here, since it must make the state that OPA is given.
  add("process/verbatim", [](State& state) {
    const TemporaryFolder folder;
    const Probe probe(19, true);
    time_program(state,
                 {build_path("bin/verbatim"), "eval", folder.write("policy.rego", probe.policy),
                  folder.write("log", probe.log())},
                 0);
  });
  add("process/opa", [](State& state) {
    const TemporaryFolder folder;
    time_program(state, opa_eval(Probe(19, true), folder), 0);
  });
  return true;
}();

}  // namespace
}  // namespace verbatim::bench
