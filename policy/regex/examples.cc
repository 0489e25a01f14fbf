// Runs a pattern over a form in place of a text. Each node of the pattern maps the positions in the
// form that can be reached before it to those that can be reached after it, and each position keeps
// a few of the texts that lead there. For `^A.=1$` and the form "AB=" then anything, the only
// position left at the end holds "AB=1".

#include "policy/regex/examples.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/utf8.h"
#include "policy/regex/parse.h"

namespace verbatim::regex {
namespace {

constexpr uint64_t kMaxSteps = 5'000'000;
constexpr std::u32string_view kReadable = U"a1b2AB";

struct Position {
  size_t slot = 0;
  bool has_begun = false;  // After a character, `^` no longer holds.
  bool has_ended = false;  // After `$`, no character may follow.

  auto operator<=>(const Position&) const = default;
};

using Reach = std::map<Position, std::vector<std::string>>;

class Walk {
 public:
  // With no texts to keep, it only finds positions.
  Walk(const Form& form, size_t texts_kept) : slots_(form.slots()), texts_kept_(texts_kept) {}

  static Reach start() { return {{Position{}, {""}}}; }
  size_t furthest_slot() const { return furthest_slot_; }

  Reach after(const Node& node, Reach reach) {
    spend(1 + reach.size());
    if (reach.empty()) return reach;
    switch (node.kind) {
      case Node::Kind::kLiteral:
        for (const char32_t code : node.literal) {
          reach = after_one_of(CharClass(CodeSet{{code, code}}), reach);
        }
        return reach;
      case Node::Kind::kClass:
        return after_one_of(node.members, reach);
      case Node::Kind::kAssertion:
        return after_assertion(node.assertion, reach);
      case Node::Kind::kRepeat:
        return after_repeat(node.children[0], node.repetition, std::move(reach));
      case Node::Kind::kChoice: {
        Reach any;
        for (const Node& branch : node.children) add_all(any, after(branch, reach));
        return any;
      }
      default:
        for (const Node& part : node.children) reach = after(part, std::move(reach));
        return reach;
    }
  }

  // What surrounds a match.
  Reach after_anything(Reach reach) {
    const Node any{.kind = Node::Kind::kClass, .members = CharClass(~CodeSet())};
    return after_repeat(any, {0, kUnbounded}, std::move(reach));
  }

 private:
  void spend(uint64_t steps) {
    steps_ += steps;
    if (steps_ > kMaxSteps) {
      throw CannotDecide("regex_limit", "finding an example of this pattern takes too many steps");
    }
  }

  bool add(Reach& reach, Position position, const std::string& text) {
    spend(1 + text.size() / 64);
    std::vector<std::string>& texts = reach[position];
    if (texts.size() >= std::max<size_t>(texts_kept_, 1)) return false;
    if (std::ranges::find(texts, text) != texts.end()) return false;
    texts.push_back(text);
    return true;
  }

  // Returns what was new.
  Reach add_all(Reach& reach, const Reach& more) {
    Reach added;
    for (const auto& [position, texts] : more) {
      for (const std::string& text : texts) {
        if (add(reach, position, text)) added[position].push_back(text);
      }
    }
    return added;
  }

  // Characters that both the class and the slot take; readable ones first.
  std::u32string common(const CharClass& members, const Form::Slot& slot) {
    std::u32string found;
    std::optional<CannotDecide> doubt;
    const auto is_enough_with = [&](char32_t code) {
      spend(1);
      try {
        if (found.find(code) == found.npos && members.contains(code)) found += code;
      } catch (const CannotDecide& error) {
        if (!slot.choices.empty()) throw;
        doubt = error;  // Other characters may do.
      }
      return found.size() >= std::max<size_t>(texts_kept_, 1);
    };
    const std::u32string_view first = slot.choices.empty() ? kReadable : slot.choices;
    if (std::ranges::any_of(first, is_enough_with) || !slot.choices.empty()) return found;
    const CodeSet candidates = members.formula() != nullptr ? ~CodeSet() : members.listed();
    for (const CodeSet& part :
         {CodeSet{{'!', '~'}}, CodeSet{{1, kBeforeSurrogates}, {kAfterSurrogates, kLastCode}}}) {
      const CodeSet codes = candidates & part;
      for (const CodeRange range : codes.ranges()) {
        for (char32_t code = range.first; code <= range.last; ++code) {
          const bool is_surrogate = code > kBeforeSurrogates && code < kAfterSurrogates;
          if (!is_surrogate && is_enough_with(code)) return found;
        }
      }
    }
    if (doubt) throw CannotDecide(*doubt);
    return found;
  }

  Reach after_one_of(const CharClass& members, const Reach& reach) {
    Reach next;
    for (const auto& [position, texts] : reach) {
      for (size_t slot = position.slot; !position.has_ended && slot < slots_.size(); ++slot) {
        const Position then{slots_[slot].repeats ? slot : slot + 1, true};
        for (const char32_t code : common(members, slots_[slot])) {
          furthest_slot_ = std::max(furthest_slot_, then.slot);
          for (std::string text : texts) {
            if (texts_kept_ > 0) utf8::append(text, code);
            add(next, then, text);
          }
        }
        if (!slots_[slot].repeats) break;
      }
    }
    return next;
  }

  Reach after_assertion(Assertion assertion, const Reach& reach) {
    Reach next;
    for (const auto& [position, texts] : reach) {
      if (assertion == Assertion::kTextStart && position.has_begun) continue;
      Position then = position;
      then.has_ended = then.has_ended || assertion == Assertion::kTextEnd;
      for (const std::string& text : texts) add(next, then, text);
    }
    return next;
  }

  Reach after_repeat(const Node& body, Repetition repetition, Reach reach) {
    for (uint64_t i = 0; i < repetition.least && !reach.empty(); ++i) {
      reach = after(body, std::move(reach));
    }
    Reach fresh = reach;
    for (uint64_t i = repetition.least; i < repetition.most && !fresh.empty(); ++i) {
      fresh = add_all(reach, after(body, std::move(fresh)));
    }
    return reach;
  }

  const std::vector<Form::Slot>& slots_;
  size_t texts_kept_;
  size_t furthest_slot_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace

Form& Form::text(std::string_view exact) {
  while (!exact.empty()) {
    const utf8::Character character = utf8::decode(exact);
    slots_.push_back({std::u32string(1, character.code)});
    exact.remove_prefix(character.size);
  }
  return *this;
}

Form& Form::any_of(std::u32string choices) {
  slots_.push_back({std::move(choices), true});
  return *this;
}

std::vector<std::string> examples(std::string_view pattern, const Form& form, size_t count) {
  const std::optional<Tree> tree = parse(pattern);
  if (!tree) return {};
  Walk walk(form, count);
  const Reach reach =
      walk.after_anything(walk.after(tree->root, walk.after_anything(Walk::start())));

  size_t required = form.slots().size();
  while (required > 0 && form.slots()[required - 1].repeats) --required;
  std::vector<std::string> found;
  for (const auto& [position, texts] : reach) {
    if (position.slot < required) continue;
    for (const std::string& text : texts) {
      if (std::ranges::find(found, text) == found.end()) found.push_back(text);
    }
  }
  std::ranges::stable_sort(found, {}, &std::string::size);
  found.resize(std::min(found.size(), count));
  return found;
}

size_t readable_prefix(std::string_view pattern, std::string_view text) {
  const std::optional<Tree> tree = parse(pattern);
  if (!tree) return 0;
  Form form;
  Walk walk(form.text(text), 0);
  walk.after(tree->root, Walk::start());
  size_t size = 0;
  for (size_t i = 0; i < walk.furthest_slot(); ++i) size += utf8::decode(text.substr(size)).size;
  return size;
}

}  // namespace verbatim::regex
