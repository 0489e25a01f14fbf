#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "policy/regex/char_class.h"

namespace verbatim::regex {

enum class Assertion : uint8_t {
  kTextStart,
  kTextEnd,
  kLineStart,
  kLineEnd,
  kCrlfLineStart,
  kCrlfLineEnd,
  kWordBoundary,
  kNotWordBoundary,
  kWordStart,
  kWordEnd,
  kNoWordBefore,
  kNoWordAfter,
};

// Above any count that a pattern can give.
inline constexpr uint64_t kUnbounded = UINT64_MAX;

struct Repetition {
  uint64_t least = 0;
  uint64_t most = 0;
  bool greedy = true;

  bool operator==(const Repetition&) const = default;
};

// A parsed pattern, with its flags applied. The parser's nesting limit bounds the depth, so code
// may recurse over it.
struct Node {
  enum class Kind { kEmpty, kLiteral, kClass, kAssertion, kGroup, kRepeat, kSequence, kChoice };

  Kind kind = Kind::kEmpty;
  std::u32string literal;
  CharClass members;
  Assertion assertion = Assertion::kTextStart;
  bool ascii_only = false;  // A class or word boundary under (?-u).
  uint32_t group = 0;
  Repetition repetition;
  std::vector<Node> children;

  bool never_consumes = true;
  bool always_consumes = false;
  bool holds_empty_class = false;  // One with no members, such as [a&&b], here or below.

  // Whether Rust compiles a star around this node as one loop, rather than as (?:x+)?.
  bool is_plain_loop_body() const { return always_consumes && !holds_empty_class; }
};

template <typename Predicate>
bool any_node(const Node& node, const Predicate& predicate) {
  if (predicate(node)) return true;
  for (const Node& child : node.children) {
    if (any_node(child, predicate)) return true;
  }
  return false;
}

// Whether the node plainly matches only at the start of the text.
bool is_anchored(const Node& node);

struct Tree {
  Node root;
  // False if Rust may have simplified the pattern otherwise. It then matches the same texts, but
  // may prefer other matches and have another size.
  bool shape_is_certain = true;
};

// Makes nodes, simplified as Rust simplifies them, since that shows in the answers.
class TreeBuilder {
 public:
  static Node literal(char32_t code);
  static Node assertion(Assertion assertion, bool ascii_only);
  static Node group(uint32_t number, Node inside);
  static Node repeat(Node repeated, Repetition repetition);
  // Adds to the parts of a sequence, joining literals.
  static void append(std::vector<Node>& parts, Node part);
  static Node sequence(std::vector<Node> parts);
  Node one_of(CharClass members, bool ascii_only);
  Node choice(std::vector<Node> branches);

  Tree finish(Node root) const;

 private:
  bool same(const Node& left, const Node& right);
  size_t shared_start(const std::vector<Node>& branches);

  bool shape_is_certain_ = true;
};

}  // namespace verbatim::regex
