#include "agent-shim/mask.h"

#include "agent-shim/environment.h"
#include "agent-shim/messages.h"
#include "base/json.h"
#include "base/utf8.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using namespace std::literals;
using Entries = std::vector<std::string>;

// The block that the kernel holds after the stock agent has set these entries.
std::string block_after_trim(const Entries& entries) {
  std::string block;
  for (const std::string_view entry : entries) {
    const std::string_view name = shim::name_of(entry);
    block.append(utf8::trim(name)).append("=").append(utf8::trim(entry.substr(name.size() + 1)));
    block += '\0';
  }
  return block;
}

void expect_round_trip(const std::string& entry) {
  const shim::MaskedEnvironment environment(Entries{entry});
  const std::string found = block_after_trim(environment.masked());
  EXPECT_EQ(utf8::find_invalid(found), std::nullopt);
  EXPECT_EQ(found.size(), entry.size() + 1);
  EXPECT_EQ(environment.unmask(found, false), entry + '\0');
}

TEST(Mask, SurvivesTheTrimForEveryWhitespaceCharacter) {
  int spaces = 0;
  for (char32_t code = 1; code <= 0x10FFFF; ++code) {
    if (!utf8::is_white_space(code)) continue;
    ++spaces;
    std::string space;
    utf8::append(space, code);
    expect_round_trip(std::string(space).append("=").append(space));
  }
  EXPECT_EQ(spaces, 25);
}

TEST(Mask, SurvivesTheTrimForEveryShortEntry) {
  Entries texts = {""};
  for (size_t i = 0; i < 1 + 6 + 36 + 216; ++i) {
    for (const char* piece : {" ", "\n", "\u2003", "\u00E9", "\x1F", "="}) {
      texts.push_back(texts[i] + piece);
    }
  }
  for (const std::string& text : texts) {
    if (text.find('=') != std::string::npos && text[0] != '=') expect_round_trip(text);
  }
}

TEST(Mask, UnmasksOnlyTheMaskedEntriesAndAMissingHome) {
  const shim::MaskedEnvironment environment(Entries{"A=x\n"});
  EXPECT_EQ(environment.unmask("A=x\x0F\0HOME=/\0"sv, true), "A=x\n\0HOME=/\0"s);
  for (const std::string_view block : {""sv, "A=x\x0F\0"sv, "A=x\0HOME=/\0"sv, "A=x\x0F\0B=/\0"sv,
                                       "A=x\x0F\0HOME=/\0B=1\0"sv, "B=1\0A=x\x0F\0HOME=/\0"sv}) {
    EXPECT_EQ(environment.unmask(block, true), std::nullopt);
  }
  EXPECT_EQ(environment.unmask("A=x\x0F\0HOME=/\0"sv, false), std::nullopt);
  EXPECT_EQ(shim::MaskedEnvironment(Entries{"HOME="}).unmask("HOME=\0HOME=/\0"sv, true),
            std::nullopt);
}

TEST(Messages, AProcessKeepsEveryOtherField) {
  std::string json = R"({"args":[" a "],"env":["A= "],"new":{"max":18446744073709551615}})";
  shim::mask_process(json);
  EXPECT_EQ(json, R"({"args":[" a "],"env":["A=\u001f"],"new":{"max":18446744073709551615}})");

  json = R"({"args":["a"]})";
  EXPECT_TRUE(shim::mask_process(json).masked().empty());
  EXPECT_EQ(json, R"({"args":["a"]})");
}

TEST(Messages, ARefusalShowsNoValue) {
  const std::pair<std::string, const char*> cases[] = {
      {R"({"args":["a"],"env":"secret"})", "protocol"},
      {R"({"args":["a"],"env":[["secret"]]})", "protocol"},
      {R"({"args":["a"],"env":["A=secret)", "protocol"},
      {R"({"args":["a"],"secret":1,"secret":2})", "protocol"},
      {R"({"Args":["a"],"Env":["A=secret"]})", "protocol"},
      {R"({"args":["secret\u0000"]})", "argument_nul"},
      {R"({"args":["a"],"env":["secret =1","secret\u001f=2"]})", "env_mask_collision"}};
  for (const auto& [text, reason] : cases) {
    std::string json = text;
    const auto error = refusal<Error>([&] { return shim::mask_process(json); });
    EXPECT_EQ(error.reason(), reason) << text;
    EXPECT_FALSE(contains(error.what(), "secret"));
  }
}

TEST(Messages, MasksTheHooksThatTheProcessRunsAndAllowsForTheirTime) {
  std::string json = R"({"hooks":{"prestart":[{"env":["A= "],"timeout":100}],)"
                     R"("createContainer":[{"env":["B= "]}],"startContainer":[{"path":"x"}]}})";
  const shim::Hooks hooks = shim::mask_hooks(json);
  EXPECT_CONTAINS(json, R"("A= ")");
  EXPECT_CONTAINS(json, R"("B=\u001f")");
  EXPECT_EQ(hooks.environments.size(), 2U);
  EXPECT_EQ(hooks.time_allowed, 110s);

  json = R"({"hooks":{"createContainer":[{"env":["B= "]},{"env":["B=\u001f"]}]}})";
  const auto error = refusal<Error>([&] { return shim::mask_hooks(json); });
  EXPECT_EQ(error.reason(), "env_mask_collision");
  EXPECT_CONTAINS(error.what(), "createContainer hook 2");
}

}  // namespace
}  // namespace verbatim::testing
