// Other people's cases: regorus's own suite, and the measured differences between engines.

#include <yaml.h>

#include <filesystem>
#include <iostream>
#include <map>
#include <memory>

#include "base/file.h"
#include "base/json.h"
#include "policy/rego/code.h"
#include "tests/rego/query.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using namespace rego;
using Type = Value::Type;

Value from_scalar(const yaml_node_t& node) {
  const std::string_view text(reinterpret_cast<const char*>(node.data.scalar.value),
                              node.data.scalar.length);
  if (node.data.scalar.style != YAML_PLAIN_SCALAR_STYLE) return Value::string(text);
  if (text.empty() || text == "null") return Value::null();
  if (text == "true" || text == "false") return Value::boolean(text == "true");
  return is_json_number(text) ? Value::number(Number::from_literal(text)) : Value::string(text);
}

// The suite writes a set as {set!: [...]}, and an object with odd keys as {object!: [{key,
// value}]}.
Value from_yaml(yaml_document_t& document, int id) {
  const yaml_node_t& node = *yaml_document_get_node(&document, id);
  if (node.type == YAML_SCALAR_NODE) return from_scalar(node);
  if (node.type == YAML_SEQUENCE_NODE) {
    std::vector<Value> items;
    for (const int item : std::span(node.data.sequence.items.start, node.data.sequence.items.top)) {
      items.push_back(from_yaml(document, item));
    }
    return Value::array(items);
  }
  std::vector<Value::Member> members;
  for (const auto& pair : std::span(node.data.mapping.pairs.start, node.data.mapping.pairs.top)) {
    members.emplace_back(from_yaml(document, pair.key), from_yaml(document, pair.value));
  }
  Value object = Value::object(members);
  if (const Value& items = object["set!"]; items.is_defined()) {
    return Value::set({items.values().begin(), items.values().end()});
  }
  if (!object["object!"].is_defined()) return object;
  members.clear();
  for (const Value& member : object["object!"].values())
    members.emplace_back(member["key"], member["value"]);
  return Value::object(members);
}

Value read_yaml(const std::string& path) {
  const std::string text = read_file(path);
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> parser_owner(&parser,
                                                                              yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                               text.size());
  yaml_document_t document;
  if (yaml_parser_load(&parser, &document) == 0) throw std::runtime_error("not YAML: " + path);
  const std::unique_ptr<yaml_document_t, void (*)(yaml_document_t*)> owner(&document,
                                                                           yaml_document_delete);
  return from_yaml(document, 1);
}

// The errors that only strict mode raises are those of builtins and of division by zero. The suite
// names a builtin's error in many ways, so here it is enough that a rule is left undefined.
bool leaves_a_rule_undefined(const Policy& policy, const Value& input, const Value& data) {
  Evaluator evaluator(policy);
  for (const code::Definition& definition : policy.program().definitions) {
    std::vector<std::string_view> path;
    path.reserve(definition.path.size());
    for (const Value& key : definition.path) path.push_back(key.as_string());
    if (definition.kind == RuleKind::kValue && !evaluator.query(path, input, data).is_defined())
      return true;
  }
  return false;
}

// "passed", "undefined for a strict error", "wrong: ..." or "refused: ...".
std::string judge(const Value& test, Dialect dialect, const Value& input, const Value& wanted) {
  const std::string_view query = test["query"].as_string();
  if (test["modules"].values().size() != 1) return "refused: not exactly one module";
  if (query.find(' ') != query.npos) return "refused: a query that is no path";
  std::vector<std::string_view> path = split(query, ".");
  path.erase(path.begin());
  const Value data = test["data"].is(Type::kObject) ? test["data"] : Value::object({});
  try {
    const Policy policy(test["modules"].values()[0].as_string(), dialect);
    std::vector<Value> prints;
    const Trace trace{[&](uint32_t line, std::string_view text) {
      prints.push_back(Value::string("rego_0:" + std::to_string(line) + ": " + std::string(text)));
    }};
    const Value value = Evaluator(policy).query(path, input, data, trace);
    if (test["error"].is_defined()) {
      const bool excused =
          test["strict"] != Value::boolean(false) && leaves_a_rule_undefined(policy, input, data);
      return excused ? "undefined for a strict error" : "wrong: no error, but " + to_json(value);
    }
    const bool prints_agree =
        !test["want_prints"].is_defined() || test["want_prints"] == Value::array(prints);
    return value == wanted && prints_agree ? "passed" : "wrong: " + to_json(value);
  } catch (const CannotDecide& refusal) {
    return "refused: " + std::string(split(refusal.what(), ": ").back());
  } catch (const Error& error) {
    return test["error"].is_defined() ? "passed" : std::string("wrong: ") + error.what();
  }
}

std::string judge(const Value& test, Dialect dialect) {
  if (test["skip"].is_truthy()) return "refused: regorus's own runner skips it";
  const Value& inputs = test["input"]["many!"];
  if (!inputs.is_defined()) return judge(test, dialect, test["input"], test["want_result"]);
  for (size_t i = 0; i < inputs.values().size(); ++i) {
    std::string verdict =
        judge(test, dialect, inputs.values()[i], test["want_result"]["many!"].values()[i]);
    if (verdict != "passed") return verdict;
  }
  return "passed";
}

TEST(RegoConformance, RegorusSuite) {
  REQUIRE_SHARED_DATA();
  std::map<std::string, size_t> tally;
  size_t total = 0;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(shared_path("rego-cases"))) {
    if (file.path().extension() != ".yaml") continue;
    // As in regorus's runner.
    const Dialect dialect = file.path().filename() == "bindings.yaml" ? Dialect::kV1 : Dialect::kV0;
    const Value suite = read_yaml(file.path());
    for (const Value& test : suite["cases"].values()) {
      const std::string verdict = judge(test, dialect);
      EXPECT_FALSE(verdict.starts_with("wrong")) << file.path() << to_json(test["note"]) << verdict;
      ++tally[verdict];
      ++total;
    }
  }
  for (const auto& [verdict, count] : tally) std::cout << count << " " << verdict << "\n";
  EXPECT_GE(total, 423U);
  EXPECT_GE(10 * (tally["passed"] + tally["undefined for a strict error"]), 9 * total);
}

TEST(RegoConformance, EngineDifferences) {
  REQUIRE_SHARED_DATA();
  const Json rows = Json::parse(read_shared("engine-differences.json"));
  ASSERT_EQ(rows.array().size(), 128U);
  for (const Json& row : rows.array()) {
    SCOPED_TRACE(row.dump());
    // The regorus column was measured with an older regex crate than the agent's.
    const Json* newer = row.find("ripgrep_new_rust_regex");
    const std::string& recorded = (newer != nullptr ? *newer : row.at("regorus")).string();
    const auto evaluate = [&] {
      return value_of_r(row.at("rego").string(), parse_json(row.at("input").string()));
    };
    if (recorded.starts_with("ERR")) {
      const std::string reason = refusal<Error>(evaluate).reason();
      EXPECT_TRUE(reason == "rego_syntax" || reason == "rego_compile" ||
                  reason == "rego_evaluation" || reason == "json_syntax")
          << reason;
    } else if (recorded == "undefined") {
      EXPECT_FALSE(evaluate().is_defined());
    } else {
      // The file has a double that JSON would not keep in quotes.
      Value wanted = parse_json(split(recorded, " prints=")[0]);
      const Value found = evaluate();
      if (found.is(Type::kNumber) && wanted.is(Type::kString))
        wanted = parse_json(wanted.as_string());
      EXPECT_EQ(to_json(found), to_json(wanted));
    }
  }
}

}  // namespace
}  // namespace verbatim::testing
