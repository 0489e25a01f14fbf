// Pike's simulation, for what RE2 cannot be asked. It reads the text once, keeping every path
// through the automaton that is still alive, in order of preference. A path that arrives where a
// better one already is gets dropped, so the work is at most states times characters.

#include "policy/regex/search.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/utf8.h"

namespace verbatim::regex {
namespace {

constexpr size_t kMaxSteps = 200'000'000;          // A second or two.
constexpr size_t kMaxLiveSlots = size_t{1} << 22;  // 32 MiB.
constexpr size_t kStepsPerLookUp = 50;             // In a borrowed Unicode table.

constexpr char32_t kOutsideText = 0xFFFFFFFF;

[[noreturn]] void refuse_cost() {
  throw CannotDecide("regex_too_costly",
                     "matching this pattern against this text takes too much time or memory");
}

utf8::Character character_at(std::string_view text, size_t offset) {
  if (offset == text.size()) return {kOutsideText, 0, false};
  return utf8::decode(text.substr(offset));
}

char32_t character_before(std::string_view text, size_t offset) {
  if (offset == 0) return kOutsideText;
  do {
    --offset;
  } while (offset > 0 && utf8::is_continuation(text[offset]));
  return character_at(text, offset).code;
}

}  // namespace

// The paths that wait at one offset, best first, and the slots of each.
struct Search::Paths {
  std::vector<StateId> states;
  std::vector<size_t> slots;

  void clear() {
    states.clear();
    slots.clear();
  }
};

// Each thread keeps one, so that searches stop allocating once it has grown.
struct Search::Workspace {
  // A way still to try, or a slot to restore before the next one.
  struct Pending {
    bool restores;
    uint32_t state_or_slot;
    size_t offset;
  };

  static Workspace& of_this_thread() {
    thread_local Workspace workspace;
    return workspace;
  }

  Paths current;
  Paths next;
  std::vector<Pending> pending;
  std::vector<size_t> slots;      // Of the path being followed.
  std::vector<size_t> best;       // Of the best match so far.
  std::vector<uint64_t> entered;  // For each state, the last round that entered it.
  uint64_t round = 0;             // One for each offset, never reused.
};

Search::Search(const Automaton& automaton, std::string_view text)
    : automaton_(automaton), text_(text), work_(Workspace::of_this_thread()) {
  work_.entered.resize(std::max(work_.entered.size(), automaton.states.size()));
}

bool Search::is_match() {
  slots_ = 0;
  return run(0);
}

std::span<const size_t> Search::find(size_t from) {
  slots_ = automaton_.slots;
  passed_inner_match_ = false;
  return run(from) ? std::span(work_.best) : std::span<size_t>();
}

bool Search::run(size_t from) {
  Paths* current = &work_.current;
  Paths* next = &work_.next;
  current->clear();
  work_.pending.clear();
  ++work_.round;
  bool found = false;
  for (size_t offset = from;;) {
    if (!found && (offset == 0 || !automaton_.anchored)) {
      spend(slots_);
      work_.slots.assign(slots_, kUnset);
      follow(automaton_.start, offset, *current);
    } else if (current->states.empty()) {
      return found;
    }

    const utf8::Character character = character_at(text_, offset);
    next->clear();
    ++work_.round;
    for (size_t i = 0; i < current->states.size(); ++i) {
      const State& state = automaton_.states[current->states[i]];
      const auto slots = std::span(current->slots).subspan(i * slots_, slots_);
      if (state.kind == State::Kind::kMatch) {
        if (slots_ == 0) return true;
        if (found && slots[0] != work_.best[0]) passed_inner_match_ = true;
        work_.best.assign(slots.begin(), slots.end());
        found = true;
        break;  // The remaining paths are all worse.
      }
      if (character.size > 0 && accepts(state, character.code)) {
        work_.slots.assign(slots.begin(), slots.end());
        follow(state.next, offset + character.size, *next);
      }
    }
    if (character.size == 0) return found;
    offset += character.size;
    std::swap(current, next);
  }
}

// Adds to `paths` every state that waits for a character and is reached from `first` without one.
void Search::follow(StateId first, size_t offset, Paths& paths) {
  work_.pending.push_back({false, first, 0});
  while (!work_.pending.empty()) {
    const auto [restores, id, old_offset] = work_.pending.back();
    work_.pending.pop_back();
    if (restores) {
      work_.slots[id] = old_offset;
      continue;
    }
    spend(1);
    if (std::exchange(work_.entered[id], work_.round) == work_.round) continue;

    const State& state = automaton_.states[id];
    if (state.kind == State::Kind::kFork) {
      work_.pending.push_back({false, state.otherwise, 0});
    } else if (state.kind == State::Kind::kAssertion) {
      if (!holds(*state.node, offset)) continue;
    } else if (state.kind == State::Kind::kMark) {
      if (slots_ > 0) {
        work_.pending.push_back(
            {true, state.value, std::exchange(work_.slots[state.value], offset)});
      }
    } else {
      spend(1 + slots_);
      if (paths.slots.size() + slots_ > kMaxLiveSlots) refuse_cost();
      paths.states.push_back(id);
      paths.slots.insert(paths.slots.end(), work_.slots.begin(), work_.slots.end());
      continue;
    }
    work_.pending.push_back({false, state.next, 0});
  }
}

bool Search::accepts(const State& state, char32_t code) {
  if (state.kind == State::Kind::kCharacter) return code == state.value;
  const CharClass& members = state.node->members;
  if (code > kLastAscii && members.formula() != nullptr) {
    spend(kStepsPerLookUp * members.formula()->terms);
  }
  return members.contains(code);
}

bool Search::holds(const Node& node, size_t offset) {
  const char32_t before = character_before(text_, offset);
  const char32_t after = character_at(text_, offset).code;
  const auto word_before = [&] { return is_word(before, node.ascii_only); };
  const auto word_after = [&] { return is_word(after, node.ascii_only); };
  switch (node.assertion) {
    case Assertion::kTextStart:
      return before == kOutsideText;
    case Assertion::kTextEnd:
      return after == kOutsideText;
    case Assertion::kLineStart:
      return before == kOutsideText || before == '\n';
    case Assertion::kLineEnd:
      return after == kOutsideText || after == '\n';
    case Assertion::kCrlfLineStart:
      return before == kOutsideText || before == '\n' || (before == '\r' && after != '\n');
    case Assertion::kCrlfLineEnd:
      return after == kOutsideText || after == '\r' || (after == '\n' && before != '\r');
    case Assertion::kWordBoundary:
      return word_before() != word_after();
    case Assertion::kNotWordBoundary:
      return word_before() == word_after();
    case Assertion::kWordStart:
      return !word_before() && word_after();
    case Assertion::kWordEnd:
      return word_before() && !word_after();
    case Assertion::kNoWordBefore:
      return !word_before();
    case Assertion::kNoWordAfter:
      return !word_after();
  }
  return false;
}

bool Search::is_word(char32_t code, bool ascii_only) {
  if (code > kLastAscii) {
    if (ascii_only || code == kOutsideText) return false;
    spend(kStepsPerLookUp);
  }
  return word_property().contains(code);
}

void Search::spend(size_t steps) {
  steps_ += steps;
  if (steps_ > kMaxSteps) refuse_cost();
}

}  // namespace verbatim::regex
