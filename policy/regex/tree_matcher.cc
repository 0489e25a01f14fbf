// Each node turns the set of offsets at which it may start into the set at which it may end. In
// "aab", a* turns {0} into {0, 1, 2}, and b turns that into {3}. Nothing is ever tried twice from
// one set, so there is no backtracking.

#include "policy/regex/tree_matcher.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/utf8.h"

namespace verbatim::regex {
namespace {

using Kind = Node::Kind;

class Offsets {
 public:
  static constexpr size_t kLimit = 256;

  static Offsets up_to(size_t last) {
    Offsets all;
    std::fill_n(all.words_.begin(), last / 64, ~uint64_t{0});
    all.words_[last / 64] = ~uint64_t{0} >> (63 - last % 64);
    return all;
  }

  void add(size_t offset) { words_[offset / 64] |= uint64_t{1} << offset % 64; }
  bool has(size_t offset) const { return (words_[offset / 64] >> offset % 64 & 1) != 0; }
  bool empty() const { return (words_[0] | words_[1] | words_[2] | words_[3]) == 0; }

  // Adds `more`, and returns those that are new.
  Offsets absorb(Offsets more) {
    for (size_t i = 0; i < words_.size(); ++i) {
      more.words_[i] &= ~words_[i];
      words_[i] |= more.words_[i];
    }
    return more;
  }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) {
        visit(i * 64 + static_cast<size_t>(std::countr_zero(word)));
      }
    }
  }

 private:
  std::array<uint64_t, kLimit / 64> words_ = {};
};

class Walk {
 public:
  Walk(std::string_view text, uint64_t max_steps) : text_(text), max_steps_(max_steps) {}

  uint64_t steps() const { return steps_; }
  bool has_given_up() const { return is_foreign_ || steps_ > max_steps_; }

  Offsets ends(const Node& node, Offsets starts) {
    ++steps_;
    Offsets found;
    if (starts.empty() || has_given_up()) return found;
    switch (node.kind) {
      case Kind::kLiteral:
        starts.for_each([&](size_t at) {
          if (has_literal_at(at, node.literal)) found.add(at + node.literal.size());
        });
        return found;
      case Kind::kClass:
        starts.for_each([&](size_t at) {
          ++steps_;
          if (at < text_.size() && node.members.listed().contains(code_at(at))) found.add(at + 1);
        });
        return found;
      case Kind::kAssertion: {
        is_foreign_ = node.assertion > Assertion::kTextEnd;
        const size_t edge = node.assertion == Assertion::kTextStart ? 0 : text_.size();
        if (starts.has(edge)) found.add(edge);
        return found;
      }
      case Kind::kChoice:
        for (const Node& branch : node.children) found.absorb(ends(branch, starts));
        return found;
      case Kind::kRepeat:
        return ends_of_repeat(node, starts);
      default:
        for (size_t i = 0; i < node.children.size() && !starts.empty(); ++i) {
          starts = ends(node.children[i], starts);
        }
        return starts;
    }
  }

 private:
  char32_t code_at(size_t at) const { return static_cast<unsigned char>(text_[at]); }

  bool has_literal_at(size_t at, const std::u32string& literal) {
    size_t same = 0;
    if (literal.size() <= text_.size() - at) {
      while (same < literal.size() && literal[same] == code_at(at + same)) ++same;
    }
    steps_ += 1 + same / 8;
    return same == literal.size();
  }

  // An offset that fewer repetitions reach has more of them left, so it need not be followed again.
  Offsets ends_of_repeat(const Node& node, Offsets latest) {
    uint64_t count = 0;
    for (; count < node.repetition.least && !latest.empty(); ++count) {
      latest = ends(node.children[0], latest);
    }
    Offsets found = latest;
    for (; count < node.repetition.most && !latest.empty(); ++count) {
      latest = found.absorb(ends(node.children[0], latest));
    }
    return found;
  }

  std::string_view text_;
  uint64_t max_steps_;
  uint64_t steps_ = 0;
  bool is_foreign_ = false;
};

}  // namespace

std::optional<bool> match_on_tree(const Node& root, std::string_view text, uint64_t max_steps,
                                  uint64_t& steps) {
  if (text.size() >= Offsets::kLimit || !utf8::is_ascii(text)) return std::nullopt;
  Walk walk(text, max_steps);
  const bool matches = !walk.ends(root, Offsets::up_to(text.size())).empty();
  steps += walk.steps();
  return walk.has_given_up() ? std::nullopt : std::optional(matches);
}

}  // namespace verbatim::regex
