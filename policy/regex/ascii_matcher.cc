// On ASCII text every Unicode class and word boundary comes down to its ASCII part, so the pattern
// written for RE2 needs no tables and compiles quickly: (?i)\dk becomes [0-9][Kk]. Only yes or no
// is asked of it, so groups, greed and the order of branches do not matter.

#include "policy/regex/ascii_matcher.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "base/hex.h"
#include "base/utf8.h"

namespace verbatim::regex {
namespace {

using Kind = Node::Kind;

// RE2 takes time quadratic in the size of some patterns to compile them, and at worst that size
// times the text's to search.
constexpr uint64_t kMaxExpandedSize = 4000;
constexpr size_t kMaxWork = 100'000'000;

// The number of nodes and characters with every count written out, up to just above the maximum.
uint64_t expanded_size(const Node& node) {
  uint64_t size = 1 + node.literal.size();
  for (const Node& child : node.children) size += expanded_size(child);
  if (node.kind == Kind::kRepeat) {
    size *= node.repetition.most == kUnbounded ? node.repetition.least + 1 : node.repetition.most;
  }
  return std::min(size, kMaxExpandedSize + 1);
}

std::optional<std::string_view> spelling_of(Assertion assertion) {
  switch (assertion) {
    case Assertion::kTextStart:
      return R"(\A)";
    case Assertion::kTextEnd:
      return R"(\z)";
    case Assertion::kLineStart:
      return "(?m:^)";
    case Assertion::kLineEnd:
      return "(?m:$)";
    case Assertion::kWordBoundary:
      return R"(\b)";
    case Assertion::kNotWordBoundary:
      return R"(\B)";
    default:
      return std::nullopt;
  }
}

// Anything beyond ASCII is written as one byte that the text does not have.
void write_character(char32_t code, std::string& pattern) {
  const char byte = static_cast<char>(std::min<char32_t>(code, kLastAscii + 1));
  pattern += R"(\x)";
  pattern += to_hex({&byte, 1});
}

// That byte goes into every class. It keeps the class from being empty, and keeps RE2 from reading
// [Aa] as a caseless literal, which it then merges wrongly: a|[Aa] would lose the capital.
void write_class(const CodeSet& members, std::string& pattern) {
  pattern += '[';
  for (const CodeRange range : members.ranges()) {
    if (range.first > kLastAscii) break;
    write_character(range.first, pattern);
    pattern += '-';
    write_character(range.last, pattern);
  }
  write_character(kLastAscii + 1, pattern);
  pattern += ']';
}

void write_count(const Repetition& repetition, std::string& pattern) {
  pattern += '{' + std::to_string(repetition.least) + ',';
  if (repetition.most != kUnbounded) pattern += std::to_string(repetition.most);
  pattern += '}';
}

void write(const Node& node, std::string& pattern) {
  for (const char32_t code : node.literal) write_character(code, pattern);
  if (node.kind == Kind::kClass) write_class(node.members.listed(), pattern);
  if (node.kind == Kind::kAssertion) pattern += *spelling_of(node.assertion);

  const bool enclosed = node.kind == Kind::kRepeat || node.kind == Kind::kChoice;
  if (enclosed) pattern += "(?:";
  for (const Node& child : node.children) {
    if (node.kind == Kind::kChoice && &child != &node.children.front()) pattern += '|';
    write(child, pattern);
  }
  if (enclosed) pattern += ')';
  if (node.kind == Kind::kRepeat) write_count(node.repetition, pattern);
}

}  // namespace

AsciiMatcher::AsciiMatcher(const Node& root) {
  const auto is_foreign = [](const Node& node) {
    return node.kind == Kind::kAssertion && !spelling_of(node.assertion);
  };
  if (any_node(root, is_foreign) || expanded_size(root) > kMaxExpandedSize) return;

  std::string pattern;
  write(root, pattern);
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  auto compiled = std::make_unique<RE2>(pattern, options);
  // RE2 refuses counts that multiply to more than 1000.
  if (!compiled->ok()) return;
  size_ = static_cast<size_t>(std::max(compiled->ProgramSize(), 1));
  compiled_ = std::move(compiled);
}

AsciiMatcher::~AsciiMatcher() = default;

bool AsciiMatcher::can_judge(std::string_view text) const {
  return compiled_ && text.size() <= kMaxWork / size_ && utf8::is_ascii(text);
}

bool AsciiMatcher::is_match(std::string_view text) const {
  return compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

}  // namespace verbatim::regex
