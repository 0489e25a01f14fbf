// Rust compiles a pattern to two automata over bytes, one forwards and one in reverse, and refuses
// it if either takes more than 10 MiB. That is easily reached: \w{210} is too large. The exact size
// depends on Rust's Unicode tables and on collisions in its caches, so this file works out a least
// and a greatest size, and answers only if both are on the same side of the limit.

#include "policy/regex/size_limit.h"

#include <algorithm>
#include <cstdint>

#include "base/error.h"

namespace verbatim::regex {
namespace {

using Kind = Node::Kind;

// In bytes, on a 64-bit agent. Sizes are doubles because nested counts overflow any integer.
constexpr double kLimit = 10 << 20;
constexpr double kState = 32;
constexpr double kTransition = 8;
constexpr double kBranch = 4;
constexpr double kFork = kState + 2 * kBranch;
constexpr double kFrame = 16 * kState;  // Covers what surrounds every pattern.

// No property is larger, nor are all the variants that (?i) can add to a class.
constexpr double kLargestProperty = 80'000;
constexpr double kLargestCharacter = 4 * (kState + kTransition);
constexpr double kLargestRange = 16 * kLargestCharacter;

struct Bounds {
  double least = 0;
  double most = 0;
};

struct Size {
  Bounds forward;
  Bounds reverse;

  // Capped, so that no nesting of counts reaches infinity.
  void add(const Size& part, double times = 1) {
    const auto grow = [&](double& total, double each) {
      total = std::min(total + each * times, 2 * kLimit);
    };
    grow(forward.least, part.forward.least);
    grow(forward.most, part.forward.most);
    grow(reverse.least, part.reverse.least);
    grow(reverse.most, part.reverse.most);
  }
};

Size between(double least, double most) { return {{least, most}, {least, most}}; }
Size exactly(double bytes) { return between(bytes, bytes); }

// A class becomes one chain of byte ranges for each block of characters that UTF-8 spells alike.
struct Chains {
  double count = 0;
  double links = 0;
  double shareable_links = 0;  // Leading bytes that a neighbouring chain may have too.

  // Adds a range whose characters agree on `fixed` bytes and have `trailing` bytes after the next.
  void add(char32_t first, char32_t last, int fixed, int trailing) {
    const char32_t low_bits = (char32_t{1} << 6 * trailing) - 1;
    if (trailing > 0 && (first & ~low_bits) == (last & ~low_bits)) {
      add(first, last, fixed + 1, trailing - 1);
    } else if ((first & low_bits) != 0) {
      add(first, first | low_bits, fixed, trailing);
      add((first | low_bits) + 1, last, fixed, trailing);
    } else if ((last & low_bits) != low_bits) {
      add(first, (last & ~low_bits) - 1, fixed, trailing);
      add(last & ~low_bits, last, fixed, trailing);
    } else {
      count += 1;
      links += fixed + 1 + trailing;
      shareable_links += fixed;
    }
  }
};

Size size_of_listed(const CodeSet& members) {
  if (members.is_ascii()) {
    return exactly(2 * kState + kTransition * static_cast<double>(members.ranges().size()));
  }
  struct Band {
    CodeRange codes;
    int trailing_bytes;
  };
  constexpr Band kBands[] = {{{0, kLastAscii}, 0},
                             {{0x80, 0x7FF}, 1},
                             {{0x800, kBeforeSurrogates}, 2},
                             {{kAfterSurrogates, 0xFFFF}, 2},
                             {{0x10000, kLastCode}, 3}};
  Chains chains;
  for (const CodeRange range : members.ranges()) {
    for (const auto& [codes, trailing_bytes] : kBands) {
      const char32_t first = std::max(range.first, codes.first);
      const char32_t last = std::min(range.last, codes.last);
      if (first <= last) chains.add(first, last, 0, trailing_bytes);
    }
  }
  const double reverse = 2 * kState + kBranch * chains.count + kState * chains.links;
  return {{2 * kState, kState * (chains.links - chains.count + 2) + kTransition * chains.links},
          {reverse - kState * chains.shareable_links, reverse}};
}

// The size of a measured property, if the formula is little more than that: \W or (?i)[\w.-].
double measured_size(const Formula& formula, bool negated) {
  if (formula.kind == Formula::Kind::kProperty) {
    const Property::CompiledSize size = formula.property->compiled_size();
    return negated ? size.negated : size.plain;
  }
  const bool adds_ascii = formula.kind == Formula::Kind::kUnion && formula.operands.size() == 2 &&
                          formula.operands[1]->kind == Formula::Kind::kListed &&
                          formula.operands[1]->listed.is_ascii();
  if (!adds_ascii && formula.operands.size() != 1) return 0;
  return measured_size(*formula.operands[0], negated != (formula.kind == Formula::Kind::kNot));
}

// Set operations only reuse the ends of their operands' ranges, so the sum bounds the result.
double greatest_size(const Formula& formula) {
  if (formula.kind == Formula::Kind::kProperty) return kLargestProperty;
  double size = kLargestRange * static_cast<double>(formula.listed.ranges().size());
  for (const auto& operand : formula.operands) size += greatest_size(*operand);
  if (formula.kind == Formula::Kind::kAnyCase) {
    const Formula& operand = *formula.operands[0];
    const double variants = 3 * kLargestCharacter * static_cast<double>(operand.listed.count());
    size += operand.kind == Formula::Kind::kListed ? std::min(variants, kLargestProperty)
                                                   : kLargestProperty;
  }
  return size;
}

Size size_of_class(const CharClass& members) {
  if (members.formula() == nullptr) return size_of_listed(members.listed());
  const double measured = measured_size(*members.formula(), false);
  if (measured == 0) return between(kState, kLargestRange + greatest_size(*members.formula()));
  // Each ASCII range costs one state, and none of the measured classes has more than five.
  constexpr double kAsciiRange = kState + kTransition;
  const double ranges = static_cast<double>(members.listed().ranges().size());
  const double most = measured * 1.02 + kAsciiRange * ranges;
  return {{kState, most}, {measured * 0.98 - kAsciiRange * 5, most}};
}

double utf8_size(const std::u32string& literal) {
  double size = 0;
  for (const char32_t code : literal)
    size += code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  return size;
}

// A choice of literals becomes a trie: at best one path, at worst a fork at every byte.
Size size_of_trie(const Node& choice) {
  double longest = 0;
  double total = 0;
  for (const Node& branch : choice.children) {
    longest = std::max(longest, utf8_size(branch.literal));
    total += utf8_size(branch.literal) + 1;
  }
  return between(kState * longest, (kState + kTransition + kFork) * total);
}

Size size_of(const Node& node);

Size size_of_repeat(const Node& node) {
  const auto [least, most, greedy] = node.repetition;
  const Node& repeated = node.children[0];
  Size size;
  if (most == kUnbounded) {
    size.add(size_of(repeated), static_cast<double>(std::max<uint64_t>(least, 1)));
    size.add(
        between(kFork, least > 0 || repeated.is_plain_loop_body() ? kFork : 2 * kFork + kState));
  } else {
    size.add(size_of(repeated), static_cast<double>(most));
    size.add(exactly(kFork), static_cast<double>(most - least));
    if (least < most) size.add(between(kState, least == 0 && most > 1 ? 2 * kState : kState));
  }
  return size;
}

Size size_of(const Node& node) {
  Size size;
  switch (node.kind) {
    case Kind::kEmpty:
    case Kind::kAssertion:
      return exactly(kState);
    case Kind::kLiteral:
      return exactly(kState * utf8_size(node.literal));
    case Kind::kClass:
      return size_of_class(node.members);
    case Kind::kRepeat:
      return size_of_repeat(node);
    case Kind::kGroup:
      size.forward = {2 * kState, 2 * kState};
      break;
    case Kind::kChoice:
      if (std::ranges::all_of(node.children,
                              [](const Node& branch) { return branch.kind == Kind::kLiteral; })) {
        return size_of_trie(node);
      }
      size = exactly(2 * kState + kBranch * static_cast<double>(node.children.size()));
      break;
    case Kind::kSequence:
      break;
  }
  for (const Node& child : node.children) size.add(size_of(child));
  return size;
}

// Whether some way through the node may be spelled out as a few strings.
bool may_be_spelled_out(const Node& node) {
  constexpr size_t kMostCopies = 10;
  if (node.kind == Kind::kClass) return node.members.may_be_few();
  if (node.kind == Kind::kChoice) return std::ranges::any_of(node.children, may_be_spelled_out);
  if (node.kind == Kind::kRepeat) {
    const auto [least, most, greedy] = node.repetition;
    if (least == 0 && !greedy) return true;
    if (least > kMostCopies || (least != most && most != 1)) return false;
  }
  return std::ranges::all_of(node.children, may_be_spelled_out);
}

// Rust builds no automaton if a search for a few strings will do. So it takes a|ab\w{999}, whose
// second branch never wins.
bool may_need_no_automaton(const Node& root) {
  const auto needs_automaton = [](const Node& node) {
    return node.kind == Kind::kGroup || node.kind == Kind::kAssertion;
  };
  return !any_node(root, needs_automaton) && (root.holds_empty_class || may_be_spelled_out(root));
}

}  // namespace

bool fits_size_limit(const Tree& tree) {
  const Size size = size_of(tree.root);
  // In another shape, a plain choice may be a trie, which is less than three times as large.
  const double most =
      std::max(size.forward.most, size.reverse.most) * (tree.shape_is_certain ? 1 : 3);
  if (most + kFrame <= kLimit) return true;
  const double least = std::max(size.forward.least, size.reverse.least);
  if (least > kLimit && tree.shape_is_certain && !may_need_no_automaton(tree.root)) return false;
  throw CannotDecide("regex_size_limit",
                     "the pattern may or may not fit Rust's limit of 10 MiB once compiled; "
                     "smaller counts or ASCII classes would settle it");
}

}  // namespace verbatim::regex
