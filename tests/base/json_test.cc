#include "base/json.h"

#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using namespace std::literals;

BadInput parse_error(std::string_view text) {
  return refusal([&] { return Json::parse(text); });
}

TEST(Json, KeepsOrderAndNumbers) {
  const auto* text = R"({"b":[1,-2,-0,1.50,18446744073709551617],"a":{"t":true,"n":null},"":[]})";
  EXPECT_EQ(Json::parse(text).dump(), text);
}

TEST(Json, WritesNothingThatATerminalWouldObey) {
  EXPECT_EQ(Json("\x1B\n\"\u009B\U000E0041\u00E9\xFF").dump(),
            "\"\\u001b\\n\\\"\\u009b\\udb40\\udc41\u00E9\uFFFD\"");
}

TEST(Json, RefusesWhatTheLibraryWouldLetThrough) {
  EXPECT_STREQ(parse_error("{\"a\":1,\n\"a\":2}").what(),
               "line 2, column 3: the key \"a\" appears twice");
  for (const auto text : {"{}\0junk"sv, "1\0"sv, "\xEF\xBB\xBF{}"sv, ""sv, "{} {}"sv, "1e400"sv,
                          R"("\ud800")"sv, "\"\xFF\""sv}) {
    EXPECT_EQ(parse_error(text).reason(), "json_syntax") << text;
  }
}

TEST(Json, NestsAsDeepAsSerdeJson) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(Json::parse(nested(127)).dump(), nested(127));
  EXPECT_EQ(parse_error(nested(128)).reason(), "json_depth");
}

TEST(Json, ChecksTypes) {
  const Json json = Json::parse(R"({"n":7,"f":7.5,"s":"x"})");
  EXPECT_EQ(json.at("n").unsigned_integer(), 7U);
  EXPECT_EQ(refusal([&] { return json.at("f").unsigned_integer(); }).reason(), "json_type");
  EXPECT_EQ(refusal([&] { return json.at("s").array(); }).reason(), "json_type");
  EXPECT_EQ(refusal([&] { return json.at("z"); }).reason(), "json_missing_key");
}

}  // namespace
}  // namespace verbatim::testing
