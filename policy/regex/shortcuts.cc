// If a pattern does not start with a literal, Rust may scan for one at its end or in its middle,
// and match backwards from the first place where that works. A match that starts earlier but uses a
// later occurrence of the literal is then missed: .abb|b finds "b" in "zabb", twice.
//
// Whether Rust takes the shortcut depends on its heuristics and on the agent's processor. So this
// file does not imitate it, and only tells when it could matter. It never changes whether a text
// matches at all.

#include "policy/regex/shortcuts.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/utf8.h"

namespace verbatim::regex {
namespace {

using Kind = Node::Kind;
using Characters = Shortcuts::Characters;

// Given a leading literal this long, Rust always scans for that instead.
constexpr size_t kLongLiteral = 5;

size_t bit_of(char32_t code) { return std::min<size_t>(code, kLastAscii + 1); }

// Those that the node itself, without its children, can consume.
Characters own_characters(const Node& node) {
  Characters found;
  for (const char32_t code : node.literal) found.set(bit_of(code));
  for (const CodeRange range : node.members.listed().ranges()) {
    for (size_t bit = bit_of(range.first); bit <= bit_of(range.last); ++bit) found.set(bit);
  }
  if (node.members.formula() != nullptr) found.set(kLastAscii + 1);
  return found;
}

Characters all_characters(const Node& node) {
  Characters found = own_characters(node);
  for (const Node& child : node.children) found |= all_characters(child);
  return found;
}

enum class Edge { kFirst, kLast };

Characters characters_at(Edge edge, const Node& node) {
  if (node.kind == Kind::kLiteral) {
    return Characters().set(
        bit_of(edge == Edge::kFirst ? node.literal.front() : node.literal.back()));
  }
  Characters found = own_characters(node);
  const size_t count = node.children.size();
  for (size_t i = 0; i < count; ++i) {
    const Node& child = node.children[edge == Edge::kFirst ? i : count - 1 - i];
    found |= characters_at(edge, child);
    if (node.kind == Kind::kSequence && child.always_consumes) break;
  }
  return found;
}

// Rust looks for an inner literal in this form of the pattern.
Node without_groups(const Node& node, TreeBuilder& builder) {
  std::vector<Node> children;
  children.reserve(node.children.size());
  for (const Node& child : node.children) children.push_back(without_groups(child, builder));
  switch (node.kind) {
    case Kind::kGroup:
      return std::move(children[0]);
    case Kind::kRepeat:
      return TreeBuilder::repeat(std::move(children[0]), node.repetition);
    case Kind::kSequence:
      return TreeBuilder::sequence(std::move(children));
    case Kind::kChoice:
      return builder.choice(std::move(children));
    default:
      return node;
  }
}

bool has_fixed_length(const Node& node) {
  return !any_node(node, [](const Node& inner) {
    return inner.kind == Kind::kChoice || inner.repetition.least != inner.repetition.most;
  });
}

// Such as \w+ or x{2,5}.
bool is_run(const Node& node) {
  return node.kind == Kind::kRepeat &&
         (node.children[0].kind == Kind::kClass || node.children[0].literal.size() == 1);
}

bool may_yield_literal(const Node& node) {
  const Node& first = is_run(node) ? node.children[0] : node;
  return node.always_consumes && (first.kind != Kind::kClass || first.members.may_be_few());
}

// No harm is done while the parts before the literal have a fixed length, even with one run at
// their end: whatever lets a later start reach an occurrence lets the earlier one reach it too.
Characters misleading_characters(std::span<const Node> parts) {
  Characters misleading;
  Characters before;
  bool fixed = true;
  bool harmless = true;
  for (const Node& part : parts) {
    if (!harmless && may_yield_literal(part))
      misleading |= before & characters_at(Edge::kFirst, part);
    if (part.kind == Kind::kLiteral && &part != parts.data()) break;  // Rust looks no further.
    before |= all_characters(part);
    harmless = fixed && (has_fixed_length(part) || is_run(part));
    fixed = fixed && has_fixed_length(part);
  }
  return misleading;
}

}  // namespace

Shortcuts::Shortcuts(const Node& root) {
  TreeBuilder builder;
  const Tree flat = builder.finish(without_groups(root, builder));
  const std::span<const Node> parts =
      flat.root.kind == Kind::kSequence ? flat.root.children : std::span(&flat.root, 1);
  if (is_anchored(root) || parts[0].literal.size() >= kLongLiteral) return;
  ends_in_literal_ = root.holds_empty_class ||
                     (root.always_consumes && characters_at(Edge::kLast, root).count() == 1);
  misleading_ = flat.shape_is_certain ? misleading_characters(parts) : ~Characters();
}

bool Shortcuts::may_stop_within(std::string_view leftmost) const {
  // It takes one occurrence to stop at, and a later one that the leftmost match needs.
  const auto misleads = [&](char byte) {
    return !utf8::is_continuation(byte) && misleading_[bit_of(static_cast<unsigned char>(byte))];
  };
  return misleading_.any() && std::ranges::count_if(leftmost, misleads) > 1;
}

}  // namespace verbatim::regex
