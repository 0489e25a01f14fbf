// A denial that a terminal has wrapped gives the very request that was sent, or none.

#include "policy/explain/denial.h"
#include "policy/rego/value_json.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

enum class Wrap {
  kKeepsSpaces,
  kDropsLastSpaces,
  kDropsSpacesAtBothEnds,
  kAtSpaces,
  kIndents,
  kHangs,
  kPads,
  kQuotes
};

std::string wrapped(std::string_view text, size_t width, Wrap wrap) {
  std::string result;
  while (!text.empty()) {
    size_t size = std::min(width, text.size());
    if (wrap == Wrap::kAtSpaces && size < text.size()) {
      size = std::min(text.rfind(' ', size - 1), size - 1) + 1;
    }
    std::string_view line = text.substr(0, size);
    text.remove_prefix(size);
    while (wrap != Wrap::kKeepsSpaces && wrap != Wrap::kPads && line.ends_with(' '))
      line.remove_suffix(1);
    while (wrap == Wrap::kDropsSpacesAtBothEnds && line.starts_with(' ')) line.remove_prefix(1);
    if (wrap == Wrap::kIndents || (wrap == Wrap::kHangs && !result.empty())) result += "    ";
    if (wrap == Wrap::kQuotes) result += "> ";
    result.append(line).append(wrap == Wrap::kPads ? " \n" : "\n");
  }
  return result;
}

std::string request_in(const std::string& text) {
  const policy::Request request = policy::read_denials(text, {}).items.at(0).request;
  return request.kind + rego::to_json(request.body);
}

// Returns how many of the widths gave the request.
size_t count_recovered(std::string message, Wrap wrap) {
  while (message.ends_with('\n')) message.pop_back();
  const std::string original = request_in(message);
  size_t recovered = 0;
  for (size_t width = 40; width <= 200; ++width) {
    SCOPED_TRACE(width);
    try {
      EXPECT_EQ(request_in(wrapped(message, width, wrap)), original);
      ++recovered;
    } catch (const CannotDecide& error) {
      EXPECT_EQ(error.reason(), "denial_damaged");
      EXPECT_CONTAINS(error.what(), "kubectl");
    }
  }
  return recovered;
}

void expect_no_wrong_request(const std::string& message) {
  // At one width, a space happens to be at every break, as padding would be.
  EXPECT_GE(count_recovered(message, Wrap::kKeepsSpaces), 160U);
  for (const Wrap wrap : {Wrap::kDropsLastSpaces, Wrap::kIndents, Wrap::kQuotes}) {
    EXPECT_GE(count_recovered(message, wrap), 100U);
  }
  for (const Wrap wrap :
       {Wrap::kDropsSpacesAtBothEnds, Wrap::kAtSpaces, Wrap::kHangs, Wrap::kPads}) {
    SCOPED_TRACE(static_cast<int>(wrap));
    count_recovered(message, wrap);
  }
}

TEST(CopiedDenial, OneFullOfSpacesIsNeverMisread) {
  std::string entries;
  for (size_t i = 0; i < 90; ++i) {
    entries += R"(\"V=)" + std::string(i % 4, ' ') + "a b" + std::string(i % 7, 'c') + "  d" +
               std::string(i % 3, ' ') + R"(\", )";
  }
  expect_no_wrong_request(
      R"(Error: "ExecProcessRequest is blocked by policy: agent_policy:7: input = {\"process\": {\"Env\": [)" +
      entries + R"(\"Z=1\"]}} agent_policy:9: no": unknown)");
}

TEST(CopiedDenial, ARealOneIsNeverMisread) {
  REQUIRE_SHARED_DATA();
  expect_no_wrong_request(read_shared("stack/args-composed-two/error.txt").substr(0, 12'000));
}

TEST(CopiedDenial, ColoursAreOrdinaryInput) {
  const std::string request = R"(ExecProcessRequest{"process":{"Args":["ls"]}})";
  for (const char* marked :
       {"\x1B[01;31m\x1B[Kblocked\x1B[m\x1B[K", "bl\x1B[38;2;1;2;3mocked\x1B(B",
        "\x1B]8;;file:///a\x1B\\blocked\x1B]8;;\a"}) {
    EXPECT_EQ(request_in(std::string("ExecProcessRequest is ") + marked +
                         R"( by policy: input = {"process": {"Args": ["ls"]}})"),
              request);
  }
}

}  // namespace
}  // namespace verbatim::testing
