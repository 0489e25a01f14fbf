// A search enters no state twice at one offset. So when a loop's body can match nothing, as in
// (a*|b)*, the very placing of the forks decides which match wins. They are placed as in Rust.

#include "policy/regex/automaton.h"

#include <algorithm>
#include <span>

namespace verbatim::regex {
namespace {

using Kind = Node::Kind;

// Builds from the end backwards: each method takes the state to go on to, and returns the first.
class Builder {
 public:
  explicit Builder(Automaton& automaton) : automaton_(automaton) {}

  StateId add(const State& state) {
    automaton_.states.push_back(state);
    return static_cast<StateId>(automaton_.states.size() - 1);
  }

  StateId add_group(uint32_t number, const Node& inside, StateId next) {
    automaton_.slots = std::max(automaton_.slots, size_t{2} * number + 2);
    next = add({.kind = State::Kind::kMark, .next = next, .value = 2 * number + 1});
    return add({.kind = State::Kind::kMark, .next = add_node(inside, next), .value = 2 * number});
  }

 private:
  static State fork(StateId first, StateId second, bool in_order = true) {
    return {State::Kind::kFork, in_order ? first : second, in_order ? second : first};
  }

  StateId add_node(const Node& node, StateId next) {
    switch (node.kind) {
      case Kind::kEmpty:
      case Kind::kLiteral:
        for (size_t i = node.literal.size(); i-- > 0;) {
          next = add({.kind = State::Kind::kCharacter, .next = next, .value = node.literal[i]});
        }
        return next;
      case Kind::kClass:
        return add({.kind = State::Kind::kClass, .next = next, .node = &node});
      case Kind::kAssertion:
        return add({.kind = State::Kind::kAssertion, .next = next, .node = &node});
      case Kind::kGroup:
        return add_group(node.group, node.children[0], next);
      case Kind::kRepeat:
        return add_repeat(node.children[0], node.repetition, next);
      case Kind::kSequence:
        for (size_t i = node.children.size(); i-- > 0;) next = add_node(node.children[i], next);
        return next;
      case Kind::kChoice:
        return add_choice(node.children, next);
    }
    return next;
  }

  StateId add_choice(std::span<const Node> branches, StateId next) {
    StateId first = add_node(branches.back(), next);
    for (size_t i = branches.size() - 1; i-- > 0;) {
      first = add(fork(add_node(branches[i], next), first));
    }
    return first;
  }

  // x{2,4} is xx(?:xx?)?, and x{2,} is xx+.
  StateId add_repeat(const Node& repeated, const Repetition& repetition, StateId next) {
    const auto [least, most, greedy] = repetition;
    StateId first = next;
    uint64_t copies = least;
    if (most == kUnbounded) {
      const StateId loop = add({});
      first = add_node(repeated, loop);
      automaton_.states[loop] = fork(first, next, greedy);
      if (least == 0) return repeated.is_plain_loop_body() ? loop : add(fork(first, next, greedy));
      --copies;
    } else {
      for (uint64_t i = least; i < most; ++i)
        first = add(fork(add_node(repeated, first), next, greedy));
    }
    for (; copies > 0; --copies) first = add_node(repeated, first);
    return first;
  }

  Automaton& automaton_;
};

}  // namespace

Automaton::Automaton(const Node& root) : anchored(is_anchored(root)) {
  Builder builder(*this);
  start = builder.add_group(0, root, builder.add({.kind = State::Kind::kMatch}));
}

}  // namespace verbatim::regex
