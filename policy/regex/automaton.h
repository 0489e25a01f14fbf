#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "policy/regex/tree.h"

namespace verbatim::regex {

using StateId = uint32_t;

struct State {
  enum class Kind : uint8_t { kMatch, kCharacter, kClass, kAssertion, kMark, kFork };

  Kind kind = Kind::kMatch;
  StateId next = 0;
  StateId otherwise = 0;       // kFork: the way that is tried second.
  uint32_t value = 0;          // kCharacter: its code. kMark: the slot that takes the offset.
  const Node* node = nullptr;  // kClass and kAssertion.
};

// A Thompson automaton over characters. It points into the tree, which must fit Rust's size limit;
// that bounds the number of states as well.
struct Automaton {
  explicit Automaton(const Node& root);

  std::vector<State> states;
  StateId start = 0;
  size_t slots = 2;       // Where group n starts is in slot 2n, and where it ends in 2n + 1.
  bool anchored = false;  // Every match starts at the start of the text.
};

}  // namespace verbatim::regex
