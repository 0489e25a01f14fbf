// Rust simplifies a pattern while it builds the tree, and not every step is invisible:
//
//   [ab]*b|[ab]*c  becomes  [ab]*(?:b|c),  which finds "abc" in "abc" where the original finds
//   "ab". (a){0}         becomes  nothing,       and its group is no longer reported.
//
// Whether two branches start alike depends on how their literals and classes were merged before,
// so the harmless steps are taken too.

#include "policy/regex/tree.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

namespace verbatim::regex {
namespace {

using Kind = Node::Kind;

bool is_one_character(const Node& node) {
  return node.kind == Kind::kLiteral && node.literal.size() == 1;
}

bool has_no_members(const Node& node) {
  return node.kind == Kind::kClass && node.members.formula() == nullptr &&
         node.members.listed().ranges().empty();
}

Node parent_of(Kind kind, std::vector<Node> children) {
  Node node{.kind = kind, .children = std::move(children)};
  node.never_consumes = std::ranges::all_of(node.children, &Node::never_consumes);
  node.holds_empty_class = std::ranges::any_of(node.children, &Node::holds_empty_class);
  node.always_consumes = kind == Kind::kChoice
                             ? std::ranges::all_of(node.children, &Node::always_consumes)
                             : std::ranges::any_of(node.children, &Node::always_consumes);
  return node;
}

Node parent_of(Kind kind, Node child) {
  std::vector<Node> children;
  children.push_back(std::move(child));
  return parent_of(kind, std::move(children));
}

}  // namespace

bool is_anchored(const Node& node) {
  switch (node.kind) {
    case Kind::kAssertion:
      return node.assertion == Assertion::kTextStart;
    case Kind::kGroup:
    case Kind::kSequence:
      return is_anchored(node.children[0]);
    case Kind::kChoice:
      return std::ranges::all_of(node.children, is_anchored);
    default:
      return false;
  }
}

Node TreeBuilder::literal(char32_t code) {
  return {
      .kind = Kind::kLiteral, .literal = {code}, .never_consumes = false, .always_consumes = true};
}

Node TreeBuilder::assertion(Assertion assertion, bool ascii_only) {
  return {.kind = Kind::kAssertion,
          .assertion = assertion,
          .ascii_only = ascii_only && assertion >= Assertion::kWordBoundary};
}

Node TreeBuilder::group(uint32_t number, Node inside) {
  Node node = parent_of(Kind::kGroup, std::move(inside));
  node.group = number;
  return node;
}

Node TreeBuilder::repeat(Node repeated, Repetition repetition) {
  if (repeated.never_consumes) {
    repetition.least = std::min<uint64_t>(repetition.least, 1);
    repetition.most = std::min<uint64_t>(repetition.most, 1);
  }
  if (repetition.most == 0) return {};
  if (repetition.least == 1 && repetition.most == 1) return repeated;
  Node node = parent_of(Kind::kRepeat, std::move(repeated));
  node.repetition = repetition;
  if (repetition.least == 0) node.always_consumes = false;
  return node;
}

void TreeBuilder::append(std::vector<Node>& parts, Node part) {
  if (part.kind == Kind::kSequence) {
    for (Node& inner : part.children) append(parts, std::move(inner));
  } else if (part.kind == Kind::kLiteral && !parts.empty() && parts.back().kind == Kind::kLiteral) {
    parts.back().literal += part.literal;
  } else if (part.kind != Kind::kEmpty) {
    parts.push_back(std::move(part));
  }
}

Node TreeBuilder::sequence(std::vector<Node> parts) {
  std::vector<Node> merged;
  merged.reserve(parts.size());
  for (Node& part : parts) append(merged, std::move(part));
  if (merged.empty()) return {};
  if (merged.size() == 1) return std::move(merged[0]);
  return parent_of(Kind::kSequence, std::move(merged));
}

Node TreeBuilder::one_of(CharClass members, bool ascii_only) {
  if (!members.has_several()) {
    if (members.formula() != nullptr) {
      shape_is_certain_ = false;
    } else if (members.listed().count() == 1) {
      return literal(members.listed().ranges()[0].first);
    }
  }
  Node node{.kind = Kind::kClass, .members = std::move(members), .never_consumes = false};
  node.always_consumes = true;
  node.holds_empty_class = has_no_members(node);
  node.ascii_only = ascii_only && !node.holds_empty_class;
  return node;
}

Node TreeBuilder::choice(std::vector<Node> branches) {
  if (branches.size() == 1) return std::move(branches[0]);
  std::vector<Node> flat;
  for (Node& branch : branches) {
    if (branch.kind == Kind::kChoice) {
      std::ranges::move(branch.children, std::back_inserter(flat));
    } else {
      flat.push_back(std::move(branch));
    }
  }

  const auto is_class = [](const Node& node) { return node.kind == Kind::kClass; };
  if (std::ranges::all_of(flat, is_one_character) || std::ranges::all_of(flat, is_class)) {
    std::vector<CharClass> parts;
    parts.reserve(flat.size());
    for (Node& branch : flat) {
      parts.push_back(is_class(branch)
                          ? std::move(branch.members)
                          : CharClass(CodeSet{{branch.literal[0], branch.literal[0]}}));
    }
    return one_of(CharClass::union_of(std::move(parts)), false);
  }

  const size_t shared = shared_start(flat);
  if (shared == 0) return parent_of(Kind::kChoice, std::move(flat));
  std::vector<Node> parts;
  std::ranges::move(std::span(flat[0].children).first(shared), std::back_inserter(parts));
  for (Node& branch : flat) {
    std::vector<Node> rest;
    std::ranges::move(std::span(branch.children).subspan(shared), std::back_inserter(rest));
    branch = sequence(std::move(rest));
  }
  parts.push_back(choice(std::move(flat)));
  return sequence(std::move(parts));
}

Tree TreeBuilder::finish(Node root) const { return {std::move(root), shape_is_certain_}; }

bool TreeBuilder::same(const Node& left, const Node& right) {
  if (left.kind != right.kind || left.literal != right.literal ||
      left.assertion != right.assertion || left.ascii_only != right.ascii_only ||
      left.group != right.group || left.repetition != right.repetition) {
    return false;
  }
  const std::optional<bool> same_members = left.members.equals(right.members);
  if (!same_members) shape_is_certain_ = false;
  return same_members.value_or(false) &&
         std::ranges::equal(left.children, right.children,
                            [&](const Node& a, const Node& b) { return same(a, b); });
}

// How many leading parts all branches have in common, if all are sequences.
size_t TreeBuilder::shared_start(const std::vector<Node>& branches) {
  const auto is_sequence = [](const Node& node) { return node.kind == Kind::kSequence; };
  if (!std::ranges::all_of(branches, is_sequence)) return 0;
  for (size_t shared = 0;; ++shared) {
    if (shared == branches[0].children.size()) return shared;
    for (const Node& branch : std::span(branches).subspan(1)) {
      if (shared == branch.children.size() ||
          !same(branches[0].children[shared], branch.children[shared])) {
        return shared;
      }
    }
  }
}

}  // namespace verbatim::regex
