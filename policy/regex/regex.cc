#include "policy/regex/regex.h"

#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "policy/regex/ascii_matcher.h"
#include "policy/regex/automaton.h"
#include "policy/regex/parse.h"
#include "policy/regex/search.h"
#include "policy/regex/shortcuts.h"
#include "policy/regex/size_limit.h"
#include "policy/regex/tree_matcher.h"

namespace verbatim::regex {
namespace {

// Rust has neither limit. They bound the memory that a hostile pattern can claim.
constexpr size_t kMaxPatternSize = size_t{256} << 10;
constexpr size_t kMaxGroupsReturned = size_t{1} << 21;

// A pattern is compiled once it has cost about as much without that, and by its 64th use.
constexpr uint64_t kMaxStepsOnTree = 4096;
constexpr uint64_t kLeastStepsOnTree = 64;

uint64_t steps_to_build(const AsciiMatcher& matcher) { return 200 * matcher.size(); }
uint64_t steps_to_build(const Automaton& automaton) { return 4 * automaton.states.size(); }
uint64_t steps_to_build(const Shortcuts&) { return 0; }  // It grows only with the pattern's text.

// An engine that is built from the tree when first needed.
template <typename Engine>
class Lazy {
 public:
  const Engine& get(const Node& root, uint64_t& steps) const {
    std::call_once(once_, [&] { steps += steps_to_build(engine_.emplace(root)); });
    return *engine_;
  }

 private:
  mutable std::once_flag once_;
  mutable std::optional<Engine> engine_;
};

// Names the pattern in any refusal.
template <typename Action>
auto for_pattern(std::string_view pattern, const Action& action) {
  try {
    return action();
  } catch (CannotDecide& error) {
    error.add_place("pattern " + quote_start(pattern));
    throw;
  }
}

// Rust searches bytes, so it finds (?-u:\B) inside a character too. It drops such a match and
// starts again further on, and what it misses by that depends on the engine it chose.
bool may_match_inside_character(const Node& root) {
  return !root.always_consumes && any_node(root, [](const Node& node) {
    return node.kind == Node::Kind::kAssertion && node.ascii_only &&
           (node.assertion == Assertion::kNotWordBoundary ||
            node.assertion == Assertion::kNoWordBefore ||
            node.assertion == Assertion::kNoWordAfter);
  });
}

Regex::Match groups_of(std::string_view text, std::span<const size_t> slots) {
  Regex::Match groups(slots.size() / 2);
  for (size_t i = 0; i < groups.size(); ++i) {
    const size_t start = slots[2 * i];
    if (start != Search::kUnset) groups[i] = text.substr(start, slots[2 * i + 1] - start);
  }
  return groups;
}

class CompiledRegex final : public Regex {
 public:
  CompiledRegex(std::string_view pattern, Tree tree)
      : pattern_(pattern),
        tree_(std::move(tree)),
        may_match_inside_character_(may_match_inside_character(tree_.root)) {}

 private:
  bool test(std::string_view text, uint64_t& steps) const override {
    if (steps_on_tree_ < kMaxStepsOnTree) {
      uint64_t spent = kLeastStepsOnTree;
      const std::optional<bool> matches = match_on_tree(tree_.root, text, kMaxStepsOnTree, spent);
      steps_on_tree_ += spent;
      steps += spent;
      if (matches) return *matches;
    }
    const AsciiMatcher& ascii = ascii_.get(tree_.root, steps);
    if (ascii.can_judge(text)) {
      // RE2 usually visits few of its instructions for each byte, and all of them at worst.
      steps += text.size() * (16 + ascii.size()) / 16;
      return ascii.is_match(text);
    }
    return for_pattern(pattern_, [&] {
      Search search = search_in(text, steps);
      const bool matches = search.is_match();
      steps += search.steps();
      return matches;
    });
  }

  std::vector<Match> find(std::string_view text, size_t limit, uint64_t& steps) const override {
    // A null data() is reserved for groups that took no part.
    if (text.data() == nullptr) text = "";
    return for_pattern(pattern_, [&] { return collect_matches(text, limit, steps); });
  }

  Search search_in(std::string_view text, uint64_t& steps) const {
    if (may_match_inside_character_ && !utf8::is_ascii(text)) {
      throw CannotDecide("regex_inside_character",
                         "an ASCII word boundary may match between the bytes of a character");
    }
    return {automaton_.get(tree_.root, steps), text};
  }

  std::vector<Match> collect_matches(std::string_view text, size_t limit, uint64_t& steps) const {
    Search search = search_in(text, steps);
    std::vector<Match> matches;
    size_t from = 0;
    while (matches.size() < limit) {
      std::span<const size_t> slots = search.find(from);
      // An empty match does not count where the previous match ended.
      if (!matches.empty() && !slots.empty() && slots[1] == from) {
        if (from == text.size()) break;
        slots = search.find(from + utf8::decode(text.substr(from)).size);
      }
      if (slots.empty()) break;
      if ((matches.size() + 1) * (slots.size() / 2) > kMaxGroupsReturned) {
        throw CannotDecide("regex_too_costly", "the matches take too much memory");
      }
      matches.push_back(groups_of(text, slots));
      from = slots[1];
      require_rust_agrees(search, text, slots[0], slots[1], steps);
    }
    steps += search.steps();
    return matches;
  }

  // For the match that `search` has just found. It may search again, which overwrites the slots.
  void require_rust_agrees(Search& search, std::string_view text, size_t start, size_t end,
                           uint64_t& steps) const {
    if (!tree_.shape_is_certain) {
      throw CannotDecide("regex_match_order",
                         "which match Rust prefers depends on whether Unicode classes in the "
                         "pattern are equal, or have one member or none");
    }
    const Shortcuts& shortcuts = shortcuts_.get(tree_.root, steps);
    bool doubtful = shortcuts.may_stop_at_earlier_end() && search.passed_inner_match();
    if (!doubtful && shortcuts.may_stop_within(text.substr(start, end - start))) {
      const auto later = search.find(start + utf8::decode(text.substr(start)).size);
      doubtful = !later.empty() && later[0] < end;
    }
    if (doubtful) {
      throw CannotDecide("regex_overlapping_matches",
                         "matches overlap, and Rust may skip the leftmost; ^ would settle it");
    }
  }

  std::string pattern_;
  Tree tree_;
  bool may_match_inside_character_;
  mutable std::atomic<uint64_t> steps_on_tree_ = 0;
  Lazy<AsciiMatcher> ascii_;
  Lazy<Automaton> automaton_;
  Lazy<Shortcuts> shortcuts_;
};

}  // namespace

bool Regex::is_match(std::string_view text, uint64_t* steps) const {
  uint64_t uncounted = 0;
  return test(text, steps != nullptr ? *steps : uncounted);
}

std::vector<Regex::Match> Regex::find_all(std::string_view text, size_t limit,
                                          uint64_t* steps) const {
  uint64_t uncounted = 0;
  return find(text, limit, steps != nullptr ? *steps : uncounted);
}

std::unique_ptr<Regex> Regex::compile(std::string_view pattern) {
  return for_pattern(pattern, [&]() -> std::unique_ptr<Regex> {
    if (pattern.size() > kMaxPatternSize) {
      throw CannotDecide("regex_too_long",
                         fmt::format("it has more than {} bytes", kMaxPatternSize));
    }
    std::optional<Tree> tree = parse(pattern);
    if (!tree || !fits_size_limit(*tree)) return nullptr;
    return std::make_unique<CompiledRegex>(pattern, std::move(*tree));
  });
}

}  // namespace verbatim::regex
