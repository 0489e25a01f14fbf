#include "manifest/edit.h"

#include "manifest/workload.h"
#include "tests/support/expect.h"

namespace verbatim::manifest {
namespace {

using testing::refusal;

const Path kFirst = {size_t{0}};

std::string edited(std::string_view text, const Path& path, const Json& value) {
  return with_edits(text, std::vector<Edit>{{kFirst + path, value}});
}

TEST(Typed, ScalarsAreKubectls) {
  const auto documents = read_documents(
      R"([yes, "yes", Off, 0100, 0x10, 1_000, -0b11, 0o7, 08, 1.5, ~, !!str 1, 00])");
  EXPECT_EQ(to_json(*documents[0]).dump(),
            R"([true,"yes",false,64,16,1000,-3,7,"08","1.5",null,"1",0])");
}

TEST(Typed, MergesAndRefusesWhatReadersDisagreeOn) {
  const auto json = [](std::string_view text) { return to_json(read_documents(text)).dump(); };
  EXPECT_EQ(json("<<: [{b: 1}, {b: 2, a: 2}]\na: 3"), R"([{"a":3,"b":1}])");
  EXPECT_EQ(refusal([&] { return json("a: 1\na: 2"); }).reason(), "duplicate_key");
  EXPECT_EQ(refusal([&] { return json("a: 1\n<<: {a: 2}"); }).reason(), "ambiguous_merge");
}

TEST(Edit, AddsAValueAndKeepsEveryOtherByte) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"# é😀\na:   1 # x\n\n# end\n", "# é😀\na:   1 # x\ns:\n  k: true\n\n# end\n"},
      {"a: 1", "a: 1\ns:\n  k: true"},
      {"\xEF\xBB\xBFz: 1\r\n", "\xEF\xBB\xBFz: 1\r\ns:\r\n  k: true\r\n"},
      {"a: |+\n  text\n\n---\nb: 2\n", "a: |+\n  text\n\ns:\n  k: true\n---\nb: 2\n"},
      {"s: {} # x\n  # k: false\nb: 1\n", "s: # x\n  k: true\n  # k: false\nb: 1\n"},
      {"s:\nb: 1\n", "s:\n  k: true\nb: 1\n"},
      {"s: ~\n", "s:\n  k: true\n"},
      {"s:\n    j:\n    - 1\nb: 1\n", "s:\n    j:\n    - 1\n    k: true\nb: 1\n"},
      {"s: {k: no} # x\n", "s: {k: true} # x\n"},
      {"s: { j: 1, }\n", "s: { j: 1, k: true, }\n"},
      {"s:\n  k: yes\n", "s:\n  k: yes\n"},
      {"a: &x 1\nb: *x\n", "a: &x 1\nb: *x\ns:\n  k: true\n"},
      {"{\n\t\"a\": 1\n}", "{\n\t\"a\": 1,\n\t\"s\": {\"k\": true}\n}"},
      {R"({"s":{}})", R"({"s":{"k": true}})"},
      {"# only a comment\n", "# only a comment\ns:\n  k: true\n"},
      {"", "s:\n  k: true\n"},
  };
  for (const auto& [before, after] : cases) EXPECT_EQ(edited(before, {"s", "k"}, true), after);
}

TEST(Edit, GrowsAListInPlace) {
  const Json list = Json::Array{"NET_RAW", "ALL"};
  EXPECT_EQ(edited("d:\n- NET_RAW # x\ne: 1\n", {"d"}, list), "d:\n- NET_RAW # x\n- ALL\ne: 1\n");
  EXPECT_EQ(edited("d: [\"NET_RAW\"]\n", {"d"}, list), "d: [\"NET_RAW\", \"ALL\"]\n");
  EXPECT_EQ(edited("d: [NET_RAW, all]\n", {"d"}, list), "d: [NET_RAW, ALL]\n");
  EXPECT_EQ(edited("d:\n", {"d"}, list), "d: [NET_RAW, ALL]\n");
}

TEST(Edit, ManyAtOnceGiveWhatOneAfterAnotherGives) {
  const std::vector<Edit> edits = {{{size_t{0}, "l", size_t{0}, "s", "a"}, true},
                                   {{size_t{0}, "l", size_t{0}, "s", "d"}, Json::Array{"X", "Y"}},
                                   {{size_t{0}, "l", size_t{1}, "s", "p", "t"}, "Z"},
                                   {{size_t{0}, "l", size_t{1}, "s", "a"}, false},
                                   {{size_t{0}, "top"}, 1},
                                   {{size_t{1}, "k"}, 2},
                                   {{size_t{1}, "k"}, 3}};
  for (const std::string text :
       {"l:\n- s: {} # x\n- n: 1\n---\nk: 3", "l: [{}, {s: ~}]\r\n---\r\nj:\r\n",
        "l:\n- s:\n    d:\n    - W\n- s:\n    p: {}\n---\n{}\n"}) {
    std::string expected = text;
    for (const Edit& edit : edits) expected = with_edits(expected, {&edit, 1});
    EXPECT_EQ(with_edits(text, edits), expected);
  }
}

TEST(Edit, TextStaysText) {
  for (const std::string text : {"yes", "null", "12", "a: b", "x # y", "*a", "", "a\nb", "é"}) {
    EXPECT_EQ(edited("a: 1\n", {"b"}, text), "a: 1\nb: " + Json(text).dump() + "\n");
  }
}

TEST(Edit, RefusesWhatWouldChangeOtherValues) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"a: &x {j: 1}\ns: *x\n", "line 2, column 4: this is an alias"},
      {"s: &x {j: 1}\nb: *x\n", "would change other values"},
      {"<<: {s: {j: 1}}\n", "would change other values"},
      {"s:\n  k: &x false\n", "has an anchor"},
      {"s: { # why\n }\n", "could lose a comment"},
      {"a: |\n  no newline", "would change other values"},
      {"\xFF\xFEs", "only UTF-8"},
  };
  for (const auto& one : cases) {
    const BadInput error = refusal([&] { return edited(one.first, {"s", "k"}, true); });
    EXPECT_EQ(error.reason(), "not_editable") << one.first;
    EXPECT_CONTAINS(error.what(), one.second);
  }
}

}  // namespace
}  // namespace verbatim::manifest
