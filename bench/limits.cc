// The cost of hostile input, and of ten times the usual input. Each command runs with at most
// 512 MB of data and 5 s of processor time; a signal from either fails the benchmark.

#include <fmt/core.h>

#include "bench/probe.h"
#include "bench/programs.h"
#include "initdata/annotation.h"
#include "initdata/gzip.h"
#include "initdata/pack.h"

namespace verbatim::bench {
namespace {

using namespace testing;

constexpr size_t kMiB = size_t{1} << 20;

std::string times(size_t count, std::string_view text) {
  std::string result;
  for (; count > 0; --count) result += text;
  return result;
}

std::string numbered(size_t count, std::string_view pattern) {
  std::string result;
  for (size_t i = 0; i < count; ++i) result += fmt::format(fmt::runtime(pattern), i, i + 1);
  return result;
}

// `files` makes the contents of the command's arguments.
void add_capped(const std::string& name, const std::string& command, int exit_code,
                const std::function<Words()>& files) {
  add(name,
      [=](State& state) {
        const TemporaryFolder folder;
        Words words = {"prlimit", "--data=512000000", "--cpu=5", build_path("bin/verbatim"),
                       command};
        for (const std::string& bytes : files()) {
          words.push_back(folder.write(std::to_string(words.size()), bytes));
        }
        time_program(state, words, exit_code);
      })
      ->Iterations(name.starts_with("limit/") ? 1 : 5)
      ->Repetitions(1);
}

void add_rules(const std::string& name, int exit_code, const std::function<std::string()>& rules) {
  add_capped("limit/" + name, "eval", exit_code, [=] {
    return Words{"package agent_policy\n" + rules() + "\n", R"({"kind":"R","request":{}})"};
  });
}

std::string pod_with(std::string_view policy) {
  const std::string document =
      initdata::make_document(HashAlgorithm::kSha256, {{"policy.rego", std::string(policy)}});
  return fmt::format("---\nkind: Pod\nmetadata:\n  annotations:\n    {}: {}\n",
                     initdata::kInitdataAnnotation, initdata::make_annotation(document));
}

void add_limits() {
  add_rules("the-agents-largest-policy", 0, [] {
    return "R := true\nlisted := [\n" + times(199'000, '"' + std::string(80, 'x') + "\",\n") + "]";
  });
  add_rules("larger-policy", 2,
            [] { return times(17 * kMiB / 1024, "#" + std::string(1023, 'x') + "\n"); });
  add_rules("nested-rego", 3, [] { return "R := " + times(30'000, "["); });
  add_rules("many-terms", 3,
            [] { return "R := [" + times(250, times(30'000, "1,") + "\n") + "]"; });
  add_rules("steps", 3, [] {
    return "n := numbers.range(1, 2000)\nR if { some a in n; some b in n; some c in n; a + b + c < "
           "0 }";
  });
  add_rules("calls", 3, [] {
    return numbered(60, "f{0}(x) if {{ f{1}(x); f{1}(x) }}\n") + "f60(x) if x\nR if f0(true)";
  });
  add_rules("errors", 3, [] {
    return "n := numbers.range(1, 9000)\nf(x) if { some y in x }\nf(x) := 1 if true\n"
           "R if { some a in n; some b in n; f(a) == 2 }";
  });
  add_rules("doubling-text", 3, [] {
    return "s0 := \"x\"\n" + numbered(40, "s{1} := concat(\"\", [s{0}, s{0}])\n") + "R if s40";
  });
  add_rules("kept-values", 3,
            [] { return "n := numbers.range(1, 9000)\nR := {[a, b] | some a in n; some b in n}"; });
  add_rules("large-pattern", 3, [] {
    return "R if regex.match(concat(\"\", [\"(a|b)\" | some _ in numbers.range(1, 60000)]), \"\")";
  });
  add_rules("slow-pattern", 3, [] {
    return "R if regex.match(`(?:a?){50000}b`, `" + std::string(60'000, 'a') + "`)";
  });
  add_rules("many-patterns", 3, [] {
    return "R if { some i in numbers.range(1, 999999); regex.match(sprintf(`[a-z]{900}%v`, [i]), "
           "``) }";
  });
  const std::string policy = "package agent_policy\nR := true\n";
  add_capped("limit/nested-request", "eval", 2, [=] {
    return Words{policy, R"({"kind":"R","request":)" + times(kMiB, "[")};
  });
  add_capped("limit/many-json-values", "eval", 3, [=] {
    return Words{policy, R"({"kind":"R","request":{"a":[)" + times(20 * kMiB, "[],") + "1]}}"};
  });
  add_capped("limit/large-file", "digest", 2, [] { return Words{std::string(65 * kMiB, 'A')}; });
  add_capped("limit/gzip-bomb", "digest", 2,
             [] { return Words{initdata::gzip(std::string(60 * kMiB, '#'))}; });
  add_capped("limit/many-gzip-bombs", "digest", 2,
             [] { return Words{times(100, pod_with(std::string(30 * kMiB, '#')))}; });
  add_capped("limit/nested-toml", "digest", 2, [] { return Words{"a = " + times(kMiB, "[")}; });
  add_capped("limit/many-toml-keys", "digest", 2,
             [] { return Words{numbered(2 * kMiB, "k{}=1\n")}; });
  add_capped("limit/nested-yaml", "digest", 2, [] { return Words{"kind: " + times(kMiB, "[")}; });
  add_capped("limit/yaml-aliases", "digest", 2, [] {
    return Words{"kind: Pod\na0: &a0 x\n" + numbered(60, "a{1}: &a{1} [*a{0}, *a{0}]\n")};
  });
  add_capped("limit/many-yaml-values", "digest", 3,
             [] { return Words{"kind: Pod\na:\n" + times(15 * kMiB, "- 1\n")}; });
  add_capped("limit/many-cut-denials", "explain", 2, [=] {
    return Words{policy, times(49'000, "ARequest is blocked by policy: input = {\"a\": \"")};
  });
  add_capped("limit/large-evidence", "inspect", 2,
             [] { return Words{std::string(60 * kMiB, 'A')}; });
}

void add_sizes(const std::string& size, size_t factor) {
  const auto probe = [=](bool is_allowed) {
    const Probe made(190 * factor, is_allowed);
    return Words{made.policy, made.log()};
  };
  add_capped(size + "/pods", "digest", 0,
             [=] { return Words{times(20 * factor, pod_with(probe_policy()))}; });
  add_capped(size + "/requests", "eval", 0, [=] {
    return Words{probe_policy(), times(20 * factor, Probe(19, true).log())};
  });
  add_capped(size + "/variables-allowed", "eval", 0, [=] { return probe(true); });
  add_capped(size + "/variables-explained", "explain", 1, [=] { return probe(false); });
  add_capped(size + "/variables-audited", "audit", 1, [=] { return Words{probe(true)[0]}; });
}

const bool kAdded = [] {
  add_limits();
  add_sizes("usual", 1);
  add_sizes("tenfold", 10);
  return true;
}();

}  // namespace
}  // namespace verbatim::bench
