#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "tests/support/process.h"

namespace verbatim::bench {

using State = benchmark::State;

// Registers a benchmark that is measured by the clock on the wall, or by SetIterationTime().
benchmark::internal::Benchmark* add(const std::string& name, std::function<void(State&)> body);
benchmark::internal::Benchmark* add_self_timed(const std::string& name,
                                               std::function<void(State&)> body);

// Fails the benchmark unless `holds`: a figure for a wrong answer is worth nothing.
bool require(State& state, bool holds, const std::string& otherwise);

// Times a whole process, which must end with `exit_code`. The counter MB is its peak memory.
void time_program(State& state, const testing::Words& command, int exit_code);

}  // namespace verbatim::bench
