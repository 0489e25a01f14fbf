#include "bench/programs.h"

#include <sys/resource.h>

#include "base/file.h"
#include "tests/support/files.h"

namespace verbatim::bench {

using namespace testing;

namespace {

benchmark::internal::Benchmark* registered(const std::string& name,
                                           std::function<void(State&)> body) {
  return benchmark::RegisterBenchmark(name.c_str(), std::move(body))->Unit(benchmark::kMillisecond);
}

double cpu_ms_of_children() {
  rusage usage = {};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

}  // namespace

benchmark::internal::Benchmark* add(const std::string& name, std::function<void(State&)> body) {
  return registered(name, std::move(body))->UseRealTime();
}

benchmark::internal::Benchmark* add_self_timed(const std::string& name,
                                               std::function<void(State&)> body) {
  return registered(name, std::move(body))->UseManualTime();
}

bool require(State& state, bool holds, const std::string& otherwise) {
  if (!holds) state.SkipWithError(otherwise.substr(0, 300).c_str());
  return holds;
}

void time_program(State& state, const Words& command, int exit_code) {
  const double before = cpu_ms_of_children();
  while (state.KeepRunning()) {
    const Outcome outcome = run_program(command);
    const std::string cause = "exit " + std::to_string(outcome.exit_code) + ": " + outcome.err;
    if (!require(state, outcome.exit_code == exit_code, cause)) return;
  }
  state.counters["cpu_ms"] = {cpu_ms_of_children() - before, benchmark::Counter::kAvgIterations};
  // A child of this large process would inherit its peak.
  const TemporaryFolder folder;
  run_program(Words{"time", "--quiet", "--format=%M", "--output", folder.path("kB")} + command);
  state.counters["MB"] = std::stod(read_file(folder.path("kB"))) * 1024 / 1e6;
}

}  // namespace verbatim::bench
