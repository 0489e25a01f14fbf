#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "policy/regex/automaton.h"

namespace verbatim::regex {

// Runs an automaton over one text. All searches of one object share a budget of steps. They throw
// CannotDecide when it is spent (regex_too_costly), or for a character that cannot be classified.
// A thread may have one Search at a time.
class Search {
 public:
  static constexpr size_t kUnset = SIZE_MAX;

  Search(const Automaton& automaton, std::string_view text);

  bool is_match();

  // The slots of the leftmost match that starts at or after `from`; empty if there is none.
  // They last until the next call.
  std::span<const size_t> find(size_t from);

  // Whether the last find() passed over a match that starts later than its own and ends earlier.
  bool passed_inner_match() const { return passed_inner_match_; }

  size_t steps() const { return steps_; }

 private:
  struct Workspace;
  struct Paths;

  bool run(size_t from);
  void follow(StateId first, size_t offset, Paths& paths);
  bool accepts(const State& state, char32_t code);
  bool holds(const Node& node, size_t offset);
  bool is_word(char32_t code, bool ascii_only);
  void spend(size_t steps);

  const Automaton& automaton_;
  std::string_view text_;
  Workspace& work_;
  size_t slots_ = 0;  // Zero while only yes or no is wanted.
  size_t steps_ = 0;
  bool passed_inner_match_ = false;
};

}  // namespace verbatim::regex
