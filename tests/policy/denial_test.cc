#include "policy/explain/denial.h"

#include "base/text.h"
#include "policy/rego/value_json.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using policy::Denials;

constexpr std::string_view kPrinted = R"({"a": ["it's  \"x\"\n", "\\u{a0} }"], "b": "é😀"})";

std::string agents_words() {
  return "ExecProcessRequest is blocked by policy: agent_policy:7: ExecProcessRequest 1: input = " +
         std::string(kPrinted) + " agent_policy:8: input = {\"forged\": 1}";
}

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (size_t at = 0; (at = text.find(old, at)) != text.npos; at += with.size()) {
    text.replace(at, old.size(), with);
  }
  return text;
}

std::string in_quotes(const std::string& text) {
  return '"' + replaced(replaced(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

void expect_request(const std::string& text) {
  const Denials denials = policy::read_denials(text, {});
  ASSERT_EQ(denials.items.size(), 1U) << text;
  EXPECT_EQ(denials.items[0].request.kind, "ExecProcessRequest");
  EXPECT_EQ(rego::to_json(denials.items[0].request.body), rego::to_json(rego::parse_json(kPrinted)))
      << text;
  EXPECT_EQ(denials.items[0].printed_at, 7U);
}

TEST(Denial, UndoesAnyNumberOfQuotings) {
  std::string text = agents_words();
  for (int quotings = 0; quotings <= 4; ++quotings) {
    expect_request(text);
    text = "rpc error: desc = " + in_quotes(text) + ": unknown";
  }
}

TEST(Denial, ReadsTheEscapesOfRustGoAndJson) {
  const std::string once = in_quotes(agents_words());
  expect_request(replaced(once, "é", "\\u{e9}"));
  expect_request("level=error error=" + replaced(in_quotes(once), "😀", "\\U0001f600"));
  expect_request("{\"message\": " + replaced(in_quotes(once), "😀", "\\ud83d\\ude00") + "}");
}

TEST(Denial, UnfoldsYamlAndWrappedLines) {
  const std::string once = in_quotes(agents_words());
  const std::string single = "- message: '" + replaced(once, "'", "''") + "'\n";
  const std::string folded = replaced(replaced(single, " is ", "\n    is "), " = ", " =\n    ");
  expect_request(replaced(folded, ", ", ",\n    "));
  expect_request(replaced(replaced(folded, ", ", ",\n    "), "\n", "\r\n# "));
  expect_request("  note: " + replaced(in_quotes(once), "s  ", "s\\\n    \\  "));
  // One break shows no width, so nothing says whether it took a space.
  const std::string broken = replaced(once, "it's", "it\n's");
  EXPECT_EQ(refusal<CannotDecide>([&] { return policy::read_denials(broken, {}); }).reason(),
            "denial_damaged");
}

TEST(Denial, SaysWhenItGuessesAnEscape) {
  for (const char* escape : {R"(\\u{e9})", R"(\\\u{e9})"}) {
    const std::string text = replaced(in_quotes(agents_words()), "é", escape);
    expect_request(text);
    EXPECT_EQ(policy::read_denials(text, {}).items[0].guesses.size(), 1U);
  }
  EXPECT_TRUE(policy::read_denials(in_quotes(agents_words()), {}).items[0].guesses.empty());
}

TEST(Denial, ACutMessageGivesTheWholeRequestOrNone) {
  const std::string text = in_quotes(agents_words());
  const size_t request_end = text.find(" agent_policy:8");
  for (size_t size = text.find('{') + 1; size < text.size(); ++size) {
    if (size >= request_end) {
      expect_request(text.substr(0, size));
    } else {
      EXPECT_EQ(refusal([&] { return policy::read_denials(text.substr(0, size), {}); }).reason(),
                "denial_cut")
          << size;
    }
  }
}

TEST(Denial, OneBrokenMessageDoesNotHideAnother) {
  const Denials denials =
      policy::read_denials(agents_words().substr(0, 95) + "\n" + agents_words(), {});
  ASSERT_EQ(denials.items.size(), 1U);
  EXPECT_EQ(denials.items[0].request.line, 2U);
  EXPECT_EQ(denials.unreadable.size(), 1U);
}

TEST(Denial, ARequestThatQuotesAMessageIsStillThatRequest) {
  const std::string body = R"({"process": {"Args": ["SetPolicyRequest is blocked by policy: "]}})";
  const Denials bare = policy::read_denials(body, {});
  EXPECT_EQ(bare.form, Denials::Form::kBareRequest);
  EXPECT_EQ(bare.items.at(0).request.kind, "ExecProcessRequest");
  EXPECT_EQ(policy::read_denials(R"({"kind": "A", "request": )" + body + "}", {}).form,
            Denials::Form::kLog);
}

TEST(Denial, TakesAPrintedPathOnlyIfItIsComplete) {
  const auto path_in = [](const std::string& prints) {
    const std::string text = "\"CopyFileRequest is blocked by policy: x: input.path = " + prints;
    return rego::to_json(policy::read_denials(text, {}).items.at(0).request.body);
  };
  EXPECT_EQ(path_in("/a b agent_policy:2: x\""), R"({"path":"/a b"})");
  EXPECT_EQ(path_in("/a\": unknown"), R"({"path":"/a"})");
  EXPECT_EQ(path_in("/a"), "{}");
  EXPECT_EQ(path_in("/a\\nb\""), "{}");
}

}  // namespace
}  // namespace verbatim::testing
