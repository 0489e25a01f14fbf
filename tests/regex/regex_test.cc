// Every expected answer in the tables is the one that Rust's regex 1.12.3 or Rust 1.95 gives.

#include "policy/regex/regex.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/json.h"
#include "policy/regex/ascii_matcher.h"
#include "policy/regex/letter_case.h"
#include "policy/regex/parse.h"
#include "policy/regex/search.h"
#include "tests/support/expect.h"

namespace verbatim::regex {
namespace {

using testing::refusal;

std::string repeated(std::string_view part, size_t times) {
  std::string text;
  for (size_t i = 0; i < times; ++i) text += part;
  return text;
}

bool is_valid(std::string_view pattern) { return Regex::compile(pattern) != nullptr; }

// Each match in angle brackets, with commas between its groups.
std::string matches_of(const Regex& regex, std::string_view text, size_t limit = SIZE_MAX) {
  std::string shown;
  for (const Regex::Match& match : regex.find_all(text, limit)) {
    for (size_t i = 0; i < match.size(); ++i) shown += (i == 0 ? "<" : ",") + std::string(match[i]);
    shown += '>';
  }
  return shown;
}

struct Case {
  std::string_view pattern;
  std::string_view text;
  std::string_view expected;
};

void expect_matches(std::initializer_list<Case> cases) {
  for (const auto& [pattern, text, expected] : cases) {
    SCOPED_TRACE(pattern);
    const auto regex = Regex::compile(pattern);
    ASSERT_NE(regex, nullptr);
    EXPECT_EQ(matches_of(*regex, text), expected);
    EXPECT_EQ(regex->is_match(text), !expected.empty());
  }
}

TEST(RegexSyntax, RefusesWhatRustRefuses) {
  const std::vector<std::string_view> by_topic[] = {
      {"(", ")", "(?", "(?)", "(?-)", "(?i-)", "(?ii)", "(?i-i)", "(?--i)", "(?z)", "(?#c)"},
      {"(?=x)", "(?<!x)", "(?P=n)", "(?<>x)", "(?<1>x)", "(?<n-1>x)", "(?<n>x)(?P<n>y)", "(?<€>x)"},
      {"*", "x|+", "(?i)*", "{1}", "x{", "x{}", "x{,3}", "x{3,2}", "x{1 2}", "x{1, }",
       "x{4294967296}"},
      {"\\", R"(\0)", R"(\8)", R"(\e)", R"(\Z)", R"(\Qx\E)", R"(\é)", R"(\b{mid})", R"(\b{start)"},
      {R"(\x4)", R"(\x{})", R"(\x{110000})", R"(\uD800)", R"(\p)", R"(\pX)", R"(\p{gc=Greek})"},
      {"[", "[]", "[^]", "[z-a]", R"([\d-x])", R"([x-\d])", R"([\b])", "[[:alpha:]", "[x&&"},
      {"(?-u).", R"((?-u)\W)", R"((?-u)\xE9)", "(?-u)[^x]", "(?-u)[é]", R"((?-u)\pL)"},
  };
  for (const auto& patterns : by_topic) {
    for (const std::string_view pattern : patterns) EXPECT_FALSE(is_valid(pattern)) << pattern;
  }
}

TEST(RegexSyntax, CountsNestingAsRustDoes) {
  const std::pair<std::string, size_t> levels_inside[] = {
      {"x", 0},   {"xy", 1},   {"x|y", 1},       {"(?i)x", 1},
      {"x**", 2}, {"[xy]", 2}, {"[x&&y--z]", 3}, {"[[xy]z]", 4}};
  for (const auto& [inside, levels] : levels_inside) {
    const std::string deepest = repeated("(", 250 - levels) + inside + repeated(")", 250 - levels);
    EXPECT_TRUE(is_valid(deepest)) << inside;
    EXPECT_FALSE(is_valid("(" + deepest + ")")) << inside;
  }
}

TEST(RegexSyntax, AppliesRustsSizeLimit) {
  for (const char* fits : {R"(\w{200})", R"(\D{790})", "^x{327000}", ".{10000}",
                           R"((?:\w{999}){0})", "(?:^){4294967295}"}) {
    EXPECT_TRUE(is_valid(fits)) << fits;
  }
  for (const char* too_large :
       {R"([\w-]{1,253})", R"(\D{860})", "^x{328000}", ".{13000}", "x{4294967295}{4294967295}"}) {
    EXPECT_FALSE(is_valid(too_large)) << too_large;
  }
}

TEST(RegexMatch, FlagsAndEscapes) {
  expect_matches({
      {"x(?i)y|z", "XY xY Z", "<xY><Z>"},
      {"((?i)x)y", "XY Xy", "<Xy,X>"},
      {"(?s).", "\n", "<\n>"},
      {"(?R).", "\r\n", ""},
      {"(?m)^.$", "x\ny\r\nz", "<x><z>"},
      {"(?mR)^.$", "x\ry\r\nz", "<x><y><z>"},
      {"(?U)x+y+?", "xxyy", "<xxyy>"},
      {"(?x) x \\  y {1 0} # comment\n | [ z ]", "x yyyyyyyyyy z", "<x yyyyyyyyyy><z>"},
      {"(?x)x+ ?", "xx", "<xx>"},
      {"x{ 1 , 2 }", "xxx", "<xx><x>"},
      {"x{2}{2}+", "xxxxxxxxx", "<xxxxxxxx>"},
      {R"(\x41\u00E9\U{1F600}\/\v)", "Aé😀/\v", "<Aé😀/\v>"},
      {R"((?-u)\x{E9}é)", "éé", "<éé>"},
      {"(?<é.[1]>x)]}", "x]}", "<x]},x>"},
  });
}

TEST(RegexMatch, Classes) {
  expect_matches({
      {"[]x]+", "x]", "<x]>"},
      {"[--x]+", "-.x", "<-><x>"},
      {"[a-f--c~~e-g&&[^a]]+", "abcdefg", "<b><d><g>"},
      {"[[:^alpha:][:upper:]]+", "aB1é", "<B1é>"},
      {"[[:nope:]]+", "x:open", "<:open>"},
      {"[x&&y]", "xy", ""},
      {"(?i)[^k]", "kK\u212Ax", "<x>"},
      {"(?i)[a-z--S]", "sS\u017FT", "<T>"},
      {"(?i-u)k", "K\u212A", "<K>"},
      {"x|[Xx]", "X", "<X>"},
  });
}

TEST(RegexMatch, Unicode) {
  expect_matches({
      {R"(\w+)", "ne\u0301e Ⓐ\u200D中²", "<ne\u0301e><Ⓐ\u200D中>"},
      {R"((?-u)\w+)", "née", "<n><e>"},
      {R"([\w--\d]+)", "é٤x4", "<é><x>"},
      {R"(\s+)", "\u0085\u3000\u200B", "<\u0085\u3000>"},
      {R"(\p{Is greek }\p{sc=Old_Italic})", "λ\U00010300", "<λ\U00010300>"},
      {R"(\P{gc!=Uppercase_Letter})", "éÉ", "<É>"},
      {R"((?i)\p{Lu})", "é中", "<é>"},
      {"(?i)σ+ß", "Σςσẞ", "<Σςσẞ>"},
      {"(?i)[а-я]+", "Да", "<Да>"},
      {"(?i)i", "İı", ""},
      {R"(\b.)", "éx y", "<é>< ><y>"},
      {R"((?-u:\b).)", "éx", "<x>"},
      {R"(\<.|.\>)", "éxé z", "<é><é><z>"},
      {R"(\b{start-half}-\b{end-half})", "x- - -y", "<->"},
      // No table is needed here, so a character newer than the tables does no harm.
      {R"(^\w+=.*$)", "X=\U0001FAE9", "<X=\U0001FAE9>"},
  });
}

TEST(RegexMatch, PrefersAndIteratesAsRustDoes) {
  expect_matches({
      {"x*", "yxxé", "<><xx><>"},
      {"", "", "<>"},
      {"x|xy", "xy", "<x>"},
      {"(|x)*", "xx", "<,><,><,>"},
      {"(x*)+", "xy", "<x,x><,>"},
      {"(?:(x)|y)+", "xy", "<xy,x>"},
      {"(x)(y){0}", "x", "<x,x>"},
      {"(x){0}(y)", "y", "<y,,y>"},
      {"[xy]*y|[xy]*z", "xyz", "<xyz>"},
      {"[xy]*y|[xy]*z|w", "xyz", "<xy><z>"},
      {"(.*)=(.*)", "a=b=c", "<a=b=c,a=b,c>"},
      {R"((\d+)\.(\d+)\.(\d+))", "v1.22.3.4", "<1.22.3,1,22,3>"},
      {"/run/([a-z/]*)/fs", "/run/x/run/y/fs", "</run/x/run/y/fs,x/run/y>"},
  });
}

TEST(RegexMatch, TellsAnEmptyGroupFromAnAbsentOne) {
  const auto regex = Regex::compile("(x*)(y)?");
  const Regex::Match match = regex->find_all(std::string_view(), 1).at(0);
  EXPECT_NE(match.at(1).data(), nullptr);
  EXPECT_EQ(match.at(2).data(), nullptr);
}

TEST(RegexMatch, StopsAtTheLimit) {
  const auto regex = Regex::compile(".");
  EXPECT_EQ(matches_of(*regex, "xyz", 0), "");
  EXPECT_EQ(matches_of(*regex, "xyz", 2), "<x><y>");
}

TEST(RegexMatch, CountsBeyondRe2) {
  const auto regex = Regex::compile("^(?:x{100}){50}$");
  EXPECT_TRUE(regex->is_match(std::string(5000, 'x')));
  EXPECT_FALSE(regex->is_match(std::string(5001, 'x')));
}

// Which engine answers depends on the text, so it must not show.
TEST(RegexMatch, BothEnginesAgreeOnAllSmallInputs) {
  std::vector<std::string> texts = {""};
  for (size_t i = 0; texts[i].size() < 3; ++i) {
    for (const char letter : {'k', 'K', '\n'}) texts.push_back(texts[i] + letter);
  }
  const std::string atoms[] = {"",       "k", "[Kk]",   "é",     R"(\W)",
                               "[x&&y]", "^", "(?m:$)", R"(\b)", R"(\B)"};
  std::vector<std::string> pieces;
  for (const std::string& atom : atoms) {
    for (const char* count : {"", "*", "{1,2}?"}) pieces.push_back("(?:" + atom + ")" + count);
  }
  for (const std::string& left : pieces) {
    for (const std::string& right : pieces) {
      for (const char* joint : {"", "|", "K|"}) {
        const std::string pattern = std::string(left).append(joint).append(right);
        const Tree tree = parse(pattern).value();
        const AsciiMatcher re2(tree.root);
        const Automaton automaton(tree.root);
        for (const std::string& text : texts) {
          ASSERT_TRUE(re2.can_judge(text)) << pattern;
          ASSERT_EQ(re2.is_match(text), Search(automaton, text).is_match())
              << pattern << " on " << text;
        }
      }
    }
  }
}

TEST(RegexMatch, ThreadsShareAPattern) {
  const auto regex = Regex::compile(R"(^(\w+)=\d$)");
  std::atomic<int> right = 0;
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 500; ++i) {
        if (regex->is_match("x=1") && !regex->is_match("é=x") &&
            matches_of(*regex, "é=1") == "<é=1,é>")
          ++right;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(right, 2000);
}

TEST(RegexLimits, NamesWhatItCannotDecide) {
  const Case cases[] = {
      {R"(\p{Emoji})", "", "regex_unicode_class"},
      {R"(\w{209})", "", "regex_size_limit"},
      {R"(x|xy\w{999})", "", "regex_size_limit"},
      {R"([^\uD7FF\uE000])", "", "regex_surrogate_gap"},
      {R"((?-u:\B))", "xéx", "regex_inside_character"},
      {R"(\d+x|[0-9]+y)", "1y", "regex_match_order"},
      {".xyy|y", "zxyy", "regex_overlapping_matches"},
      {R"((?:\w=\w\w)?=\d*)", " x=yz=1", "regex_overlapping_matches"},
      {R"(\w)", "\U00010D4A", "unicode_version"},
      {"(?i)\uA7CB", "\u0264", "unicode_version"},
      {R"(\p{Alphabetic})", "\u0363", "unicode_property"},
  };
  for (const Case& row : cases) {
    const auto error =
        refusal<CannotDecide>([&] { return Regex::compile(row.pattern)->find_all(row.text, 9); });
    EXPECT_EQ(error.reason(), row.expected) << row.pattern;
  }
}

TEST(RegexLimits, EscapesThePatternInMessages) {
  const auto error = refusal<CannotDecide>([] { return Regex::compile("\x1B\\p{Emoji}"); });
  EXPECT_CONTAINS(error.what(), "Emoji");
  EXPECT_EQ(std::string_view(error.what()).find('\x1B'), std::string_view::npos);
}

TEST(RegexLimits, HostileInputIsBoundedAndSilent) {
  ::testing::internal::CaptureStderr();
  EXPECT_FALSE(is_valid(repeated("(", 200'000)));
  EXPECT_FALSE(is_valid(repeated("[", 200'000)));
  EXPECT_FALSE(is_valid("x" + repeated("*", 200'000)));
  EXPECT_FALSE(is_valid("[x" + repeated("&&x", 50'000) + "]"));
  EXPECT_FALSE(Regex::compile("(x*)*y")->is_match(std::string(100'000, 'x')));
  EXPECT_FALSE(Regex::compile("x{1001}")->is_match(std::string(5000, 'y')));
  EXPECT_TRUE(
      Regex::compile("(?i)" + repeated("[", 200) + "à-ü" + repeated("]", 200))->is_match("É"));

  const auto reason = [](const std::string& pattern, const std::string& text) {
    return refusal<CannotDecide>([&] { return Regex::compile(pattern)->find_all(text, SIZE_MAX); })
        .reason();
  };
  EXPECT_EQ(reason(std::string(300'000, 'x'), ""), "regex_too_long");
  EXPECT_EQ(reason(repeated("(x?)", 20'000), "x"), "regex_too_costly");
  EXPECT_EQ(reason(repeated("(y)", 20'000), std::string(100'000, 'x')), "regex_too_costly");
  EXPECT_EQ(reason(repeated("()", 1000), std::string(10'000, 'x')), "regex_too_costly");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST(LetterCase, Lowercase) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"@AZ[`az{", "@az[`az{"}, {"ÉẞǅⅧ中😀", "éßǆⅷ中😀"},     {"İI", "i\u0307i"}, {"Σ", "σ"},
      {"ΟΔΟΣ ΣΑΣ", "οδος σας"}, {"Λ'\u0301Σ.", "λ'\u0301ς."}, {"ΛΣ.Λ", "λσ.λ"},   {"1Σ", "1σ"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(to_lowercase(text), expected);
}

TEST(LetterCase, Uppercase) {
  const std::pair<std::string_view, std::string_view> cases[] = {{"@AZ[`az{", "@AZ[`AZ{"},
                                                                 {"éǅıςµ中", "ÉǄIΣ\u039C中"},
                                                                 {"maße ﬃ", "MASSE FFI"},
                                                                 {"\u0390", "\u0399\u0308\u0301"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(to_uppercase(text), expected);
}

TEST(LetterCase, RefusesWhatMayDiffer) {
  EXPECT_EQ(refusal<CannotDecide>([] { return to_lowercase("\uA7CB"); }).reason(),
            "unicode_version");
  EXPECT_EQ(refusal<CannotDecide>([] { return to_uppercase("\u0264"); }).reason(),
            "unicode_version");
  EXPECT_EQ(refusal<CannotDecide>([] { return to_lowercase("\u0295Σ"); }).reason(),
            "unicode_version");
  EXPECT_EQ(refusal<CannotDecide>([] { return to_uppercase("\u1FB3"); }).reason(),
            "unicode_long_capital");
}

std::string match_verdict(const Json& input) {
  const auto regex = Regex::compile(input.at("p").string());
  if (!regex) return "undefined";
  return regex->is_match(input.at("s").string()) ? "true" : "false";
}

TEST(RegexProbes, AgreeWithTheAgent) {
  REQUIRE_SHARED_DATA();
  const Json probes = Json::parse(testing::read_shared("engine-differences.json"));
  size_t compared = 0;
  for (const Json& probe : probes.array()) {
    const std::string& rego = probe.at("rego").string();
    const Json* newer = probe.find("ripgrep_new_rust_regex");
    const Json& expected = newer != nullptr ? *newer : probe.at("regorus");
    constexpr std::string_view kLower = "r := lower(";
    if (rego == "r := regex.match(input.p, input.s)") {
      const std::string& input = probe.at("input").string();
      EXPECT_EQ(match_verdict(Json::parse(input)), expected.string()) << input;
      ++compared;
    } else if (rego.starts_with(kLower)) {
      const Json text = Json::parse(rego.substr(kLower.size(), rego.size() - kLower.size() - 1));
      EXPECT_EQ(to_lowercase(text.string()), Json::parse(expected.string()).string());
      ++compared;
    }
  }
  EXPECT_GE(compared, 39U);
}

}  // namespace
}  // namespace verbatim::regex
