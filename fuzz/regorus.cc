#include "fuzz/regorus.h"

#include <fmt/core.h>

#include "base/json.h"
#include "policy/rego/value_json.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/split.h"

namespace verbatim::fuzz {

std::string typed_text(const rego::Value& value) {
  using Type = rego::Value::Type;
  if (!value.is_collection()) return value.is_defined() ? rego::to_json(value) : "undefined";
  std::string items;
  for (size_t i = 0; i < value.values().size(); ++i) {
    if (i > 0) items += ',';
    if (value.is(Type::kObject)) items += typed_text(value.keys()[i]) + ',';
    items += typed_text(value.values()[i]);
  }
  const std::string_view brackets = value.is(Type::kArray) ? "[]"
                                    : value.is(Type::kSet) ? "<>"
                                                           : "{}";
  return brackets[0] + items + brackets[1];
}

Answer query(rego::Evaluator& evaluator, std::string_view path, std::string_view input) {
  const auto evaluate = [&](const rego::Trace& trace) {
    return Parts{typed_text(evaluator.query(testing::split(path, "."), rego::parse_json(input),
                                            rego::parse_json(R"({"pstate":{}})"), trace))};
  };
  Parts prints;
  const rego::Trace trace = {[&](uint32_t line, std::string_view text) {
    prints.push_back(fmt::format("agent_policy:{}: {}", line, text));
  }};
  Answer traced = answer_of([&] { return evaluate(trace); });
  const Answer quick = answer_of([&] { return evaluate({}); });
  if (traced.kind == Answer::Kind::kUndecided) {
    return quick.is_value() && prints.empty() ? quick : traced;
  }
  require_same({quick.parts[0]}, {traced.parts[0]}, "a trace changes no answer");
  if (traced.is_value()) traced.parts.insert(traced.parts.end(), prints.begin(), prints.end());
  return traced;
}

std::string opinion_of_opa(std::string_view policy, rego::Dialect dialect, std::string_view input) {
  using namespace testing;
  const TemporaryFolder folder;
  Words command = {
      oracle_path(kOpa), "eval", "--stdin-input", "--data", folder.write("policy.rego", policy),
      "data.t.r"};
  if (dialect == rego::Dialect::kV0) command.emplace_back("--v0-compatible");
  const Outcome outcome = run_program(command, input);
  if (outcome.exit_code != 0) return "error";
  const Json output = Json::parse(outcome.out);
  const Json* result = output.find("result");
  if (result == nullptr) return "undefined";
  return result->array().at(0).at("expressions").array().at(0).at("value").dump();
}

}  // namespace verbatim::fuzz
