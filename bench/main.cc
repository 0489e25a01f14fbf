// Runs the benchmarks, and then prints each goal's ratio from the medians of this run.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace {

struct Ratio {
  const char* work;
  const char* above;
  const char* below;
  const char* goal;
};

// A name that ends in ":MB" or ":cpu_ms" stands for that counter, and any other for the time.
constexpr Ratio kRatios[] = {
    {"Decide: regorus / Verbatim", "decide/regorus/19/allowed", "decide/verbatim/19/allowed",
     ">= 100"},
    {"  with prints gathered on both sides", "decide/regorus/19/allowed", "decide/prints", ""},
    {"  with no pattern compiled beforehand", "decide/regorus/19/allowed", "decide/cold", ""},
    {"  OPA / Verbatim", "decide/opa/19/allowed", "decide/verbatim/19/allowed", ""},
    {"190 variables: regorus / Verbatim", "decide/regorus/190/allowed",
     "decide/verbatim/190/allowed", ""},
    {"1,900 variables: OPA / Verbatim", "decide/opa/1900/allowed", "decide/verbatim/1900/allowed",
     ""},
    {"1,900 / 190 variables, allowed", "decide/verbatim/1900/allowed",
     "decide/verbatim/190/allowed", "<= 10"},
    {"1,900 / 190 variables, denied", "decide/verbatim/1900/denied", "decide/verbatim/190/denied",
     "<= 10"},
    {"Whole process: opa eval / verbatim eval", "process/opa", "process/verbatim", ">= 15"},
    {"  in processor time", "process/opa:cpu_ms", "process/verbatim:cpu_ms", ""},
    {"SEV-SNP: Verbatim / its signature", "verify/snp/verbatim", "verify/snp/signatures", "<= 1.3"},
    {"SEV-SNP: go-sev-guest / Verbatim", "verify/snp/go", "verify/snp/verbatim", "> 1"},
    {"TDX: Verbatim / its signatures", "verify/tdx/verbatim", "verify/tdx/signatures", "<= 1.3"},
    {"  a platform's first quote", "verify/new-tdx/verbatim", "verify/new-tdx/signatures",
     "<= 1.3"},
    {"TDX: go-tdx-guest / Verbatim", "verify/tdx/go", "verify/tdx/verbatim", "> 1"},
    {"  a platform's first quote", "verify/tdx/go", "verify/new-tdx/verbatim", "> 1"},
    {"10,000 reports: one core / two", "fleet/10000/1", "fleet/10000/2", ">= 1.8"},
    {"Memory: 10,000 reports / 1,000", "fleet/10000/2:MB", "fleet/1000/2:MB", "about 1"},
};

class Reporter : public benchmark::ConsoleReporter {
 public:
  Reporter() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    std::vector<Run> shown;
    for (const Run& run : runs) {
      has_failed_ = has_failed_ || run.error_occurred;
      if (!run.error_occurred && run.repetitions > 1 && run.aggregate_name != "median") continue;
      shown.push_back(run);
      if (run.error_occurred) continue;
      const std::string& name = run.run_name.function_name;
      figures_[name] = run.GetAdjustedRealTime() / benchmark::GetTimeUnitMultiplier(run.time_unit);
      for (const auto& [unit, value] : run.counters)
        figures_[fmt::format("{}:{}", name, unit)] = value;
    }
    ConsoleReporter::ReportRuns(shown);
  }

  void Finalize() override {
    fmt::print("\n");
    for (const Ratio& ratio : kRatios)
      print_ratio(ratio.work, ratio.above, ratio.below, ratio.goal);
    for (const auto& entry : figures_) {
      const std::string& name = entry.first;
      if (!name.starts_with("tenfold/")) continue;
      print_ratio(name, name, "usual/" + name.substr(name.find('/') + 1), "<= about 10");
    }
  }

  bool has_failed() const { return has_failed_; }

 private:
  void print_ratio(std::string_view work, const std::string& above, const std::string& below,
                   std::string_view goal) const {
    if (!figures_.contains(above) || !figures_.contains(below)) return;
    fmt::print("{:<44}{:>9.2f}   {}{}\n", work, figures_.at(above) / figures_.at(below),
               goal.empty() ? "" : "goal: ", goal);
  }

  std::map<std::string, double> figures_;
  bool has_failed_ = false;
};

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  Reporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  return reporter.has_failed() ? 1 : 0;
}
