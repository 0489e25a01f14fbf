// Unless a test says otherwise, whether a document is accepted, and with what contents, is the
// answer of Rust's toml 1.1.2 when it deserialises into the agent's struct.

#include "initdata/document.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "initdata/pack.h"
#include "initdata/toml/parser.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using namespace std::string_literals;
using initdata::Entries;
using initdata::make_document;
using initdata::parse_document;

const std::string kHead = "version = \"0.1.0\"\nalgorithm = \"sha256\"\n";
const std::string kData = "[data]\n\"policy.rego\" = ";
const std::string kPolicy = kHead + kData;

std::string repeat(std::string_view part, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += part;
  return text;
}

// The reason for which a document is refused if it has these lines besides the three fields.
std::string verdict_on(const std::string& lines) {
  return refusal([&] { return parse_document(kHead + "data = {}\n" + lines); }).reason();
}

TEST(Document, ReadsThePolicyAsTheAgentDoesAndWarnsWhereOthersDiffer) {
  const struct {
    std::string text, policy, warning;
  } cases[] = {
      {kPolicy + "'''a\r\nb'''", "a\r\nb", "line 4, column 21: a multi-line string holds CRLF"},
      {kPolicy + "\"\"\"a\r\nb\"\"\"", "a\r\nb", "CRLF"},
      {kPolicy + "'''\r\na'''", "a"},
      {kPolicy + "'''\n\na'''", "\na"},
      {"\xEF\xBB\xBF" + kPolicy + "'a'", "a"},
      {kHead + "[data]\n\"policy\\u002Erego\" = 'a'", "a"},
      {kPolicy + R"("a\e")", "a\x1B", "TOML 1.1"},
      {kPolicy + R"("\x41")", "A", "TOML 1.1"},
      {kPolicy + R"("\xe9")", "\u00E9", "TOML 1.1"},
      {kPolicy + R"("\u0000")", "\0"s},
      {kPolicy + R"("\b\t\n\f\r\"\\\U0001F600")", "\b\t\n\f\r\"\\\U0001F600"},
      {kPolicy + R"('\n' # comment)", "\\n"},
      {kPolicy + "''", ""},
      {kPolicy + "'''a'''''", "a''"},
      {kPolicy + R"(""""a"" """")", R"("a"" ")"},
      {kPolicy + "\"\"\"a \\ \r\n\n\t b\"\"\"", "a b"},
      {kHead + "data.'policy.rego' = 'a'", "a"},
      {kHead + "data = {'policy.rego' = 'a'}", "a"},
      {kHead + "data = {\n'policy.rego' = 'a'\n}", "a", "TOML 1.1"},
      {kHead + "data = {'policy.rego' = 'a',}", "a", "TOML 1.1"},
      {kHead + "data = {'policy.rego' # why\n=\n'a'}", "a", "TOML 1.1"},
      {kHead + "at = 23:59:60\n" + kData + "'a'", "a",
       "line 3, column 6: today's agent takes this"},
      {kHead + "n = [9223372036854775808]\n" + kData + "'a'", "a", "Go shim"},
      {kHead + "n = [9223372036854775807, -9223372036854775808]\n" + kData + "'a'", "a"},
      {kHead + "at = 07:32\n" + kData + "'a'", "a", "line 3, column 6: this is TOML 1.1"},
      {kHead + "other = 1\n" + kData + "'a'", "a"},
      {kHead + "ALGORITHM = 'sha512'\n" + kData + "'a'", "a", "ignores \"ALGORITHM\""},
      {kHead + "'ver\u017Fion' = ''\n" + kData + "'a'", "a", "in place of \"version\""},
      {kPolicy + "'a'\n[Data]\n'policy.rego' = 'b'", "a", "ignores \"Data\""},
  };
  for (const auto& test : cases) {
    SCOPED_TRACE(quote(test.text));
    const initdata::Document document = parse_document(test.text);
    EXPECT_EQ(document.algorithm, HashAlgorithm::kSha256);
    EXPECT_EQ(document.data, (Entries{{"policy.rego", test.policy}}));
    ASSERT_EQ(document.warnings.size(), test.warning.empty() ? 0 : 1);
    for (const std::string& warning : document.warnings) EXPECT_CONTAINS(warning, test.warning);
  }
}

TEST(Document, RefusesWhatTheAgentRefuses) {
  const struct {
    std::string text, reason, message;
  } cases[] = {
      {kPolicy + "'''a\rb'''", "not_toml", "line 4, column 21"},
      {kPolicy + "\"\"\"a\rb\"\"\"", "not_toml", "control character \"\\r\""},
      {kPolicy + "'a\x7F'", "not_toml", "control character"},
      {kPolicy + "'a' #\x7F", "not_toml", "line 4, column 22"},
      {kPolicy + "'a'\n\0"s, "not_toml", "line 5, column 1"},
      {kPolicy + "'''a''''''", "not_toml", "too many quotes"},
      {kPolicy + "'''a\nb\n", "not_toml", "line 4, column 17"},
      {kPolicy + "'a\n'", "not_toml", "never closed"},
      {kPolicy + R"("\ud800")", "not_toml", "not a Unicode character"},
      {kPolicy + R"("\U00110000")", "not_toml", "not a Unicode character"},
      {kPolicy + R"("\u12")", "not_toml", "hexadecimal digit"},
      {kPolicy + R"("""\ a""")", "not_toml", "an escape"},
      {kPolicy + "\n'a'", "not_toml", "expected a value"},
      {R"({"version": "0.1.0", "algorithm": "sha256", "data": {}})", "not_toml", "expected a key"},
      {"\xFF\xFE" + kPolicy + "'a'", "not_utf8", "line 1, column 1"},
      {kPolicy + "'\xC3'", "not_utf8", "line 4, column 18"},
      {kPolicy + "'a'\n'policy.rego' = 'b'", "toml_duplicate_key", "line 5, column 1"},
      {kPolicy + "'a'\n\"policy\\u002erego\" = 'b'", "toml_duplicate_key", "\"policy.rego\""},
      {kPolicy + "'a'\n[data]", "toml_duplicate_key", "\"data\" is already defined"},
      {kHead + "data.x = 'b'\n" + kData + "'a'", "toml_duplicate_key", "line 4"},
      {kHead + "data = {}\ndata.x = 'a'", "toml_duplicate_key", "line 4"},
      {kHead + "[data]\npolicy.rego = 'a'", "wrong_type", "a key with a dot needs quotes"},
      {kPolicy + "1", "wrong_type", "line 4, column 1: \"policy.rego\" must be a string"},
      {kHead + "[[data]]", "wrong_type", "must be a table"},
      {"version = 0.1", "wrong_type", "\"version\" must be a string"},
      {kHead, "missing_field", "\"data\""},
      {"version = '0.1.0'\nAlgorithm = 'sha256'\n[data]", "missing_field", "\"algorithm\""},
      {"version = '0.2.0'\nalgorithm = 'sha256'\n[data]", "unsupported_version", "\"0.2.0\""},
      {"version = '0.1.0'\nalgorithm = 'sha-256'\n[data]", "unsupported_algorithm", "line 2"},
  };
  for (const auto& test : cases) {
    const BadInput error = refusal([&] { return parse_document(test.text); });
    EXPECT_EQ(error.reason(), test.reason) << quote(test.text);
    EXPECT_CONTAINS(error.what(), test.message);
  }
}

TEST(Document, UnknownKeysMayHoldAnyValidValue) {
  for (const std::string value :
       {"true", "-0", "+1_000", "0xdead_BEEF", "0o17", "0b1", "6.0_2e+2_3", "1e-999", "-inf", "nan",
        "340282366920938463463374607431768211455", "-170141183460469231731687303715884105728",
        "2000-02-29", "1979-05-27 07:32:60.999-07:00", "1979-05-27t07:32z", "00:00:00",
        "[1, 'a', [{b.c = 1}], # more\n]", "{a.b = 1, a.c = {}}"}) {
    EXPECT_EQ(verdict_on("x = " + value), "no_error") << value;
  }
  for (const std::string value : {"True",
                                  "text",
                                  "01",
                                  "1_",
                                  "1__0",
                                  "0x",
                                  "-0x1",
                                  "0b2",
                                  "1.",
                                  ".1",
                                  "1e",
                                  "1e309",
                                  "1 2",
                                  "340282366920938463463374607431768211456",
                                  "-170141183460469231731687303715884105729",
                                  "1900-02-29",
                                  "1979-13-01",
                                  "1979-05-27T24:00:00",
                                  "07:32:00Z",
                                  "07:32.5",
                                  "1979-05-27T07:32:00+24:00",
                                  "[,]",
                                  "[1 2]",
                                  "{,}",
                                  "{a = 1 b = 2}"}) {
    EXPECT_EQ(verdict_on("x = " + value), "not_toml") << value;
  }
}

TEST(Document, ATableIsDefinedOnce) {
  for (const char* lines :
       {"[a.b]\n[a]", "a.b = 1\n[a.c]", "[[a]]\nb = 1\n[[a]]\nb = 2", "[[a]]\n[a.b]\n[[a]]\n[a.b]",
        "[a.b.c]\n[a]\nb.d = 1", "[[a.b]]\n[a]\nb.c.d = 1"}) {
    EXPECT_EQ(verdict_on(lines), "no_error") << lines;
  }
  for (const char* lines :
       {"[a]\n[[a]]", "[[a]]\n[a]", "a = []\n[[a]]", "a = {}\n[a.b]", "a = 1\n[a.b]",
        "[a.b]\n[a]\nb.c = 1", "[a.b.c]\n[a]\nb.d = 1\n[a.b]", "[[a.b]]\n[a]\nb.c = 1",
        "a = {b = {}, b.c = 1}", "a = [{b = 1, b = 2}]"}) {
    EXPECT_EQ(verdict_on(lines), "toml_duplicate_key") << lines;
  }
}

TEST(Document, DepthEndsWhereTheAgentsDoes) {
  for (const size_t depth : {80UL, 81UL, 100000UL}) {
    const std::string expected = depth == 80 ? "no_error" : "toml_too_deep";
    EXPECT_EQ(verdict_on("x = " + repeat("[", depth) + repeat("]", depth)), expected);
    EXPECT_EQ(verdict_on("x = " + repeat("{a=", depth) + "1" + repeat("}", depth)), expected);
    EXPECT_EQ(verdict_on(repeat("a.", depth - 1) + "a = 1"), expected);
    EXPECT_EQ(verdict_on("[" + repeat("a.", depth - 1) + "a]"), expected);
  }
}

// The agent takes these.
TEST(Document, OurOwnLimits) {
  EXPECT_EQ(
      verdict_on(repeat("[[a]]\n" + repeat("b.", 63) + "b = 1\n", initdata::toml::kMaxKeys / 64)),
      "toml_too_many_keys");
  EXPECT_EQ(verdict_on(std::string(initdata::kMaxDocumentSize, '#')), "document_too_large");
  EXPECT_EQ(refusal([] { return parse_document(kHead + "data = 07:32:00"); }).reason(),
            "wrong_type");
}

void expect_round_trip(const Entries& entries) {
  const initdata::Document document =
      parse_document(make_document(HashAlgorithm::kSha512, entries));
  EXPECT_EQ(document.algorithm, HashAlgorithm::kSha512);
  EXPECT_TRUE(document.data == entries);
  EXPECT_EQ(document.warnings, std::vector<std::string>());
}

TEST(Pack, EveryShortStringOfAwkwardCharactersRoundTrips) {
  std::vector<std::string> texts = {""};
  for (size_t i = 0; texts[i].size() < 5; ++i) {
    for (const char next : "'\"\\\r\n "s) texts.push_back(texts[i] + next);
  }
  Entries entries;
  for (const std::string& text : texts) entries[text] = text;
  expect_round_trip(entries);
}

TEST(Pack, EveryCharacterRoundTrips) {
  std::string text;
  for (char32_t code = 0; code <= 0x10FFFF; ++code) {
    if (code < 0xD800 || code > 0xDFFF) utf8::append(text, code);
  }
  expect_round_trip({{"all", text}});
}

TEST(Pack, WritesWhatAReviewerCanRead) {
  EXPECT_EQ(make_document(HashAlgorithm::kSha256, {{"b", "\u200Bx\r\n"}, {"a", "\"x\\\"\n"}}),
            kHead + "\n[data]\n\"a\" = '''\n\"x\\\"\n'''\n\"b\" = \"\"\"\n\\u200Bx\\r\n\"\"\"\n");
}

TEST(Pack, RefusesWhatTomlCannotHold) {
  for (const Entries& entries : {Entries{{"a", "\xFF"}}, Entries{{"\xED\xA0\x80", "a"}}}) {
    EXPECT_EQ(refusal([&] { return make_document(HashAlgorithm::kSha256, entries); }).reason(),
              "not_utf8");
  }
}

}  // namespace
}  // namespace verbatim::testing
