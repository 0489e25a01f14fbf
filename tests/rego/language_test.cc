#include <thread>

#include "base/file.h"
#include "policy/rego/limits.h"
#include "tests/rego/query.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using namespace rego;
using namespace std::literals;

std::string answer(const std::string& rules, const Trace& trace) {
  const Value input = parse_json(R"({"a":[1,2,3],"o":{"k":1},"s":"a=b","n":null,"f":false})");
  try {
    const Value value = value_of_r(rules, input, trace);
    return value.is_defined() ? to_json(value) : "undefined";
  } catch (const CannotDecide&) {
    return "cannot decide";
  } catch (const Error& error) {
    return error.reason();
  }
}

std::string repeated(std::string_view part, size_t times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

// `first`, then `next` for 1 up to `count`, with # as that number and @ as the one before.
std::string chain(std::string first, std::string_view next, int count) {
  for (int i = 1; i <= count; ++i) {
    for (const char c : next) {
      first += c == '#' ? std::to_string(i) : c == '@' ? std::to_string(i - 1) : std::string(1, c);
    }
  }
  return first;
}

// Tracing turns the shortcuts off, so each case also checks that they change no answer.
TEST(Rego, GivesTheAnswersOfTheLanguageTable) {
  const std::string table = read_file(source_path("tests/rego/language.txt"));
  size_t cases = 0;
  for (const std::string_view line : split(table, "\n")) {
    if (line.empty() || line[0] == '#') continue;
    const auto sides = split(line, " => ");
    std::string rules;
    for (const std::string_view part : split(sides.at(0), "¶")) rules.append(part).append("\n");

    std::string prints;
    const Trace trace{[&](uint32_t, std::string_view text) { prints.append(" | ").append(text); },
                      [](const Failure&) {}};
    const std::string traced = answer(rules, trace);
    EXPECT_EQ(traced + prints, sides.at(1)) << line;
    EXPECT_EQ(answer(rules, {}), traced) << line;
    ++cases;
  }
  EXPECT_GT(cases, 100U);
}

TEST(Rego, TellsTheDialects) {
  EXPECT_EQ(Policy("package t\nr if { true }").dialect(), Dialect::kV1);
  EXPECT_EQ(Policy("package t\nr { true }").dialect(), Dialect::kV0);
  EXPECT_EQ(refusal([] { return Policy("package t\nr { true }", Dialect::kV1); }).reason(),
            "rego_syntax");
}

TEST(Rego, NamesThePlaceOfAFaultInTheDialectThatWasMeant) {
  const auto message = [](const char* text) {
    return std::string(refusal([&] { return Policy(text); }).what());
  };
  EXPECT_EQ(message("package t\na { true }\nb { 1 + }"),
            "policy line 3, column 9: expected a value, found \"}\"");
  EXPECT_EQ(message("package t\na if { some x in [] }\nb := \x1B"),
            "policy line 3, column 6: unexpected character \"\\u{1b}\"");
  EXPECT_EQ(message("package t\nr if { x }"), "policy line 2, column 8: nothing defines \"x\"");
  EXPECT_STREQ(
      refusal<Error>([] { return value_of_r("f(x) if {\n x + 1\n}\nr if f(\"\")"); }).what(),
      "policy line 3: this operator needs a number on each side, not a string and a number");
  EXPECT_STREQ(refusal<CannotDecide>([] { return value_of_r("r := units.parse(\"1K\")"); }).what(),
               "policy line 2: the builtin units.parse is not supported");
}

TEST(Rego, ReadsBytesAsTheAgentDoes) {
  EXPECT_EQ(answer("r := 1 # a NUL ends the policy \0\nr := 2"s, {}), "1");
  EXPECT_EQ(answer("r := `a\r\nb`\r\n", {}), R"("a\r\nb")");
  for (const std::string& text : {"r := 1\r"s, "r := \"\t\""s, "r := \"\xFF\""s, "r := \"open"s,
                                  "r := `open"s, "r := \"" + std::string(kMaxColumn, 'a') + '"',
                                  "r := 1" + repeated("\n", kMaxPolicyLines)}) {
    EXPECT_EQ(answer(text, {}), "rego_syntax") << text.substr(0, 20);
  }
  EXPECT_EQ(answer("r := count(\"" + std::string(kMaxColumn - 20, 'a') + "\")", {}), "65516");
}

TEST(Rego, ReportsWhichStatementFailedWithWhichValues) {
  std::vector<std::string> reports;
  const Trace trace{.on_failure = [&](const Failure& failure) {
    std::string& report = reports.emplace_back();
    for (const Failure::Frame& frame : failure.stack) report.append(frame.rule).append(" > ");
    report.append(std::to_string(failure.line)).append(": ").append(failure.text);
    for (const auto& [text, value] : failure.operands) {
      report.append("; ").append(text).append(" is ").append(to_json(value));
    }
  }};
  const Value result = value_of_r(R"(listed(entry) if {
    some approved in ["A=1\n"]
    approved == entry
  }
  r if every entry in input.env {
    listed(entry)
  })",
                                  parse_json(R"({"env":["A=1"]})"), trace);
  EXPECT_FALSE(result.is_defined());
  EXPECT_EQ(
      reports,
      (std::vector<std::string>{
          R"(r > listed > 4: approved == entry; approved is "A=1\n"; entry is "A=1")",
          R"(r > 7: listed(entry); entry is "A=1")",
          "r > 6: every entry in input.env {\n    listed(entry)\n  }; input.env is [\"A=1\"]"}));
}

TEST(Rego, RefusesWhatWouldExhaustTheStackOrMemory) {
  for (const std::string& rules : {
           "r := " + repeated("[\n", 100'000),
           "r := " + repeated("(\n", 100'000),
           "r := 1" + repeated(" + 1\n", 100'000),
           "r := input" + repeated(".a", 30'000),
           "r if " + repeated("every x in [] {\n", 50'000),
           chain("r := p2000\np0 := 1\n", "p# := p@\n", 2'000),
           chain("r := f2000(0)\nf0(x) := x\n", "f#(x) := f@(x)\n", 2'000),
           chain("r if {\n", "some x# in [1]\n", 1'500) + "}",
           chain("r if { v0 := 1\n", "v# := [v@]\n", 300) + "}",
           chain("r if { v0 := 1\n", "v# := [v@, v@]\n", 60) + "}",
           "r := numbers.range(0, 1e12)"s,
       }) {
    EXPECT_EQ(refusal<CannotDecide>([&] { return value_of_r(rules); }).reason(), "rego_limit")
        << rules.substr(0, 40);
  }
}

TEST(Rego, RefusesEndlessWork) {
  const std::string rules =
      "n := numbers.range(1, 10000)\nr if { some a in n; some b in n; some c in n; -1 in n }";
  EXPECT_EQ(refusal<CannotDecide>([&] { return value_of_r(rules); }).reason(), "rego_limit");
}

// Each is quick here, but slow with copies that share no storage, or with another text.
TEST(Rego, CountsTheWorkOfEveryComparisonAndMatch) {
  for (const std::string statement :
       {"keys[n]", "n in keys", "object.get({}, n, 1)", "{n, 1}", "{n | true}", "n, 1 in keyed",
        R"(regex.match(`^(?:ab){400}`, text))"}) {
    const std::string rules = R"(import future.keywords.in
      n := numbers.range(1, 30000)
      keys := {n}
      keyed := {n: 1}
      text := sprintf("%20000d", [1])
      r := [1 | some x in n; )" +
                              statement + "]";
    EXPECT_EQ(refusal<CannotDecide>([&] { return value_of_r(rules); }).reason(), "rego_limit")
        << statement;
  }
}

TEST(Rego, KeepsNoResultFromOneQueryToTheNext) {
  const Policy policy("package t\np := input + 1\nr := [p, data.pstate]");
  const auto ask_repeatedly = [&policy] {
    constexpr std::string_view kPath[] = {"t", "r"};
    Evaluator evaluator(policy);
    for (int i = 0; i < 200; ++i) {
      const Value data = Value::object({{Value::string("pstate"), Value::integer(-i)}});
      EXPECT_THROW(evaluator.query(kPath, Value::null(), data), EvaluationError);
      EXPECT_EQ(evaluator.query(kPath, Value::integer(i), data),
                Value::array({Value::integer(i + 1), Value::integer(-i)}));
    }
  };
  const std::jthread other(ask_repeatedly);
  ask_repeatedly();
}

TEST(RegoJson, ReadsWhatSerdeJsonReads) {
  EXPECT_EQ(to_json(parse_json(R"({"b":1,"a":[-0,1.0,1e-400,-9223372036854775809],"b":2})")),
            R"({"a":[-0.0,1,0,-9.223372036854776e+18],"b":2})");
  EXPECT_EQ(to_json(parse_json(R"({"$serde_json::private::Number":"7"})")), "7");
  EXPECT_EQ(
      refusal([] { return parse_json(R"({"$serde_json::private::Number":"7","a":1})"); }).reason(),
      "json_syntax");
  EXPECT_EQ(refusal<CannotDecide>([] {
              return parse_json(R"({"$serde_json::private::Number":"1_0"})");
            }).reason(),
            "rego_serde_number");
}

}  // namespace
}  // namespace verbatim::testing
