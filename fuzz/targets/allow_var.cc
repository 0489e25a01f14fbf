// One variable under Kata's own rules and default patterns. The input is the request's entry, the
// sandbox's name and its namespace, and then each entry that the policy lists.

#include "base/json.h"
#include "base/utf8.h"
#include "fuzz/regorus.h"
#include "fuzz/target.h"
#include "tests/support/probe.h"

namespace verbatim::fuzz {
namespace {

constexpr std::string_view kRule = R"(
fuzzed if allow_var({"Env": input.listed}, {}, input.entry, input.name, input.namespace)
)";

void check(std::string_view input) {
  static const std::string kPolicy = testing::probe_policy().append(kRule);
  static rego::Evaluator evaluator{rego::Policy(kPolicy)};
  static bool is_loaded = false;

  const Parts parts = parts_of(utf8::replace_invalid(input), 3);
  const Json::Object members = {{"entry", parts[0]},
                                {"name", parts[1]},
                                {"namespace", parts[2]},
                                {"listed", Json::Array(parts.begin() + 3, parts.end())}};
  const std::string request = Json(members).dump();
  if (!is_loaded) agent_oracle().ask({"load", kPolicy, "v1"});
  const testing::Reply theirs = agent_oracle().ask({"query", "agent_policy.fuzzed", request});
  is_loaded = theirs.status == testing::Reply::Status::kValue;
  const Answer ours = query(evaluator, "agent_policy.fuzzed", request);
  require_agreement("regorus", ours, theirs);
  if (ours.is_value()) count("the entry", ours.parts[0] == "true" ? "allowed" : "denied");
}

// Half of the entries are listed too, as they are or with other bytes at an end.
std::string generate(const Grammar& grammar, Random& random) {
  std::string input = grammar.expand("input", random);
  if (random.one_in(2)) return input;
  return input + "\n--\n" + parts_of(input)[0] + grammar.expand("edge", random);
}

}  // namespace

const Target kAllowVar = {
    .name = "allow_var", .check = check, .generator = generate, .needs_shared_data = true};

}  // namespace verbatim::fuzz
