#include "base/text.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using namespace std::literals;

TEST(Utf8, EveryScalarValueRoundTripsAndNoSurrogateDoes) {
  for (char32_t code = 0; code <= 0x10FFFF; ++code) {
    std::string text;
    utf8::append(text, code);
    const utf8::Character read = utf8::decode(text);
    const bool round_trips = read.valid && read.code == code && read.size == text.size();
    ASSERT_EQ(round_trips, code < 0xD800 || code > 0xDFFF) << static_cast<uint32_t>(code);
  }
}

TEST(Utf8, FindsIllFormedSequences) {
  for (const auto* bad : {"\x80", "\xC0\x80", "\xE0\x9F\xBF", "\xF4\x90\x80\x80", "\xE2\x82"}) {
    EXPECT_EQ(utf8::find_invalid("ab"s + bad), 2U) << quote(bad);
  }
  EXPECT_EQ(utf8::replace_invalid("a\xE2\x82z\xFF\xFF"), "a\uFFFDz\uFFFD\uFFFD");
}

TEST(Utf8, TrimsWhatRustTrims) {
  EXPECT_EQ(utf8::trim("\u00A0\t a \n b\u2003\n"), "a \n b");
  EXPECT_EQ(utf8::trim(" \n "), "");
  EXPECT_EQ(utf8::trim("\u200Ba\uFEFF"), "\u200Ba\uFEFF");
  int count = 0;
  for (char32_t code = 0; code <= 0x10FFFF; ++code) {
    if (!utf8::is_white_space(code)) continue;
    ++count;
    EXPECT_TRUE(code == ' ' || is_invisible(code));
  }
  EXPECT_EQ(count, 25);
}

TEST(Escape, ShowsEveryHiddenByte) {
  EXPECT_EQ(quote(" a\n\t\r\0\x1B\"\\\xFF"sv), R"(" a\n\t\r\u{0}\u{1b}\"\\\xff")");
  EXPECT_EQ(quote("\xE2\x80\xAE\xE2\x80\xAC\u00A0\u00E9"), "\"\\u{202e}\\u{202c}\\u{a0}\u00E9\"");
  EXPECT_EQ(printable("a\\b\"\n"), R"(a\b"\n)");
  EXPECT_EQ(printable_line(" a\t b  "), R"( a\t b\u{20}\u{20})");
  EXPECT_EQ(printable_line(" "), R"(\u{20})");
  EXPECT_EQ(quote_start(std::string(79, 'a') + "\u00E9"), '"' + std::string(79, 'a') + "\"...");
}

TEST(TextFile, TakesByteOrderMarksAndUtf16) {
  EXPECT_EQ(decode_text_file("\xEF\xBB\xBFx\r\n"), "x\r\n");
  EXPECT_EQ(decode_text_file("\xFF\xFEx\0\x3D\xD8\x00\xDE"sv), "x\U0001F600");
  EXPECT_EQ(decode_text_file("\xFE\xFF\0x"sv), "x");
}

TEST(TextFile, NamesWhereTheEncodingBreaks) {
  EXPECT_STREQ(refusal([] { return decode_text_file("a\nb\xE9"); }).what(),
               "line 2, column 2: byte 0xe9 is not valid UTF-8");
  EXPECT_EQ(refusal([] { return decode_text_file("\xFF\xFE\x00\xDC"sv); }).reason(), "not_utf16");
  EXPECT_EQ(refusal([] { return decode_text_file("\xFF\xFEx"); }).reason(), "truncated");
}

}  // namespace
}  // namespace verbatim::testing
