#include "policy/regex/char_class.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace verbatim::regex {
namespace {

using Kind = Formula::Kind;

constexpr char32_t kCaseBit = 'a' - 'A';

// Bit i says whether codes[i] is a member. Where the formula ignores case, `codes` are all the
// variants of one character. Taking them together keeps nested (?i) classes linear.
unsigned members_among(const Formula& formula, std::u32string_view codes) {
  const unsigned all = (1U << codes.size()) - 1;
  const auto operand = [&](size_t i) { return members_among(*formula.operands[i], codes); };
  unsigned members = 0;
  switch (formula.kind) {
    case Kind::kListed:
    case Kind::kProperty:
      for (size_t i = 0; i < codes.size(); ++i) {
        const bool member = formula.kind == Kind::kListed ? formula.listed.contains(codes[i])
                                                          : formula.property->contains(codes[i]);
        if (member) members |= 1U << i;
      }
      return members;
    case Kind::kUnion:
      for (size_t i = 0; i < formula.operands.size(); ++i) members |= operand(i);
      return members;
    case Kind::kIntersection:
      return operand(0) & operand(1);
    case Kind::kEitherNotBoth:
      return operand(0) ^ operand(1);
    case Kind::kNot:
      return all & ~operand(0);
    case Kind::kAnyCase:
      return operand(0) != 0 ? all : 0;
  }
  return members;
}

bool uses(const Formula& formula, Kind kind) {
  return formula.kind == kind ||
         std::ranges::any_of(formula.operands, [&](const auto& part) { return uses(*part, kind); });
}

bool same_formula(const Formula& left, const Formula& right) {
  return left.kind == right.kind && left.listed == right.listed &&
         left.property == right.property &&
         std::ranges::equal(left.operands, right.operands,
                            [](const auto& a, const auto& b) { return same_formula(*a, *b); });
}

// Negating a class with ranges on both sides of the surrogates, Rust turns the gap between them
// into a range of its own, which holds the two neighbours.
[[noreturn]] void refuse_surrogate_gap() {
  throw CannotDecide("regex_surrogate_gap",
                     "Rust may negate a class wrongly where its ranges meet at U+D7FF and U+E000");
}

CodeSet in_any_core_case(const CodeSet& members) {
  CodeSet result = in_any_ascii_case(members);
  for (const auto& [capital, other] : {std::pair{U'K', kKelvinSign}, std::pair{U'S', kLongS}}) {
    if (result.contains(capital) || result.contains(other)) {
      const char32_t small = capital + kCaseBit;
      result = result | CodeSet{{capital, capital}, {small, small}, {other, other}};
    }
  }
  return result;
}

}  // namespace

CodeSet in_any_ascii_case(const CodeSet& members) {
  static const CodeSet letters{{'A', 'Z'}, {'a', 'z'}};
  std::vector<CodeRange> result = members.ranges();
  const CodeSet cased = members & letters;
  for (const CodeRange range : cased.ranges()) {
    result.push_back({range.first ^ kCaseBit, range.last ^ kCaseBit});
  }
  return CodeSet(std::move(result));
}

CharClass::CharClass(CodeSet members) : listed_(std::move(members)) {}

CharClass::CharClass(const Property& property)
    : listed_(property.core()),
      formula_(std::make_shared<Formula>(Formula{.kind = Kind::kProperty, .property = &property})),
      several_(true) {}

CharClass::CharClass(const CodeSet& members, Kind kind, const std::vector<CharClass>& operands)
    : listed_(members & core_characters()) {
  Formula formula{.kind = kind};
  for (const CharClass& operand : operands) {
    formula.operands.push_back(
        operand.formula_ ? operand.formula_
                         : std::make_shared<Formula>(Formula{Kind::kListed, operand.listed_}));
    formula.terms += formula.operands.back()->terms;
    if (kind == Kind::kUnion || kind == Kind::kAnyCase) several_ |= operand.has_several();
  }
  formula_ = std::make_shared<Formula>(std::move(formula));
}

CharClass CharClass::union_of(std::vector<CharClass> parts) {
  std::vector<CodeRange> all;
  std::vector<CodeRange> plain;
  std::vector<CharClass> operands;
  for (CharClass& part : parts) {
    const std::vector<CodeRange>& ranges = part.listed_.ranges();
    all.insert(all.end(), ranges.begin(), ranges.end());
    if (part.formula_) {
      operands.push_back(std::move(part));
    } else {
      plain.insert(plain.end(), ranges.begin(), ranges.end());
    }
  }
  if (operands.empty()) return CharClass(CodeSet(std::move(all)));
  if (!plain.empty()) operands.emplace_back(CodeSet(std::move(plain)));
  if (operands.size() == 1) return operands[0];
  return {CodeSet(std::move(all)), Kind::kUnion, operands};
}

CharClass CharClass::intersection(const CharClass& other) const {
  const CodeSet members = listed_ & other.listed_;
  const auto is_listed_ascii = [](const CharClass& c) {
    return !c.formula_ && c.listed_.is_ascii();
  };
  if ((!formula_ && !other.formula_) || is_listed_ascii(*this) || is_listed_ascii(other)) {
    return CharClass(members);
  }
  return {members, Kind::kIntersection, {*this, other}};
}

CharClass CharClass::without(const CharClass& other) const {
  return intersection(other.formula_ ? other.negated() : CharClass(~other.listed_));
}

CharClass CharClass::either_not_both(const CharClass& other) const {
  const CodeSet members = (listed_ | other.listed_) & ~(listed_ & other.listed_);
  if (!formula_ && !other.formula_) return CharClass(members);
  return {members, Kind::kEitherNotBoth, {*this, other}};
}

CharClass CharClass::negated() const {
  if (formula_) return {~listed_, Kind::kNot, {*this}};
  const auto meet = [](CodeRange below, CodeRange above) {
    return below.last == kBeforeSurrogates && above.first == kAfterSurrogates;
  };
  if (std::ranges::adjacent_find(listed_.ranges(), meet) != listed_.ranges().end()) {
    refuse_surrogate_gap();
  }
  return CharClass(~listed_);
}

CharClass CharClass::in_any_case() const {
  if (formula_ && formula_->kind == Kind::kAnyCase) return *this;
  CodeSet members = in_any_core_case(listed_);
  if (!formula_) {
    // With none of the other characters, or all of them, there are no variants left to add.
    static const CodeSet others = ~core_characters();
    const CodeSet beyond_core = listed_ & others;
    if (beyond_core.ranges().empty() || beyond_core == others) return CharClass(std::move(members));
    if (listed_.count() == 1 && has_settled_case(listed_.ranges()[0].first)) {
      std::vector<CodeRange> variants = listed_.ranges();
      for (const char32_t code : case_variants(listed_.ranges()[0].first)) {
        variants.push_back({code, code});
      }
      return CharClass(CodeSet(std::move(variants)));
    }
  }
  return {members, Kind::kAnyCase, {*this}};
}

bool CharClass::contains(char32_t code) const {
  if (!formula_ || core_characters().contains(code)) return listed_.contains(code);
  if ((code == kBeforeSurrogates || code == kAfterSurrogates) && uses(*formula_, Kind::kNot)) {
    refuse_surrogate_gap();
  }
  std::u32string_view codes = uses(*formula_, Kind::kAnyCase) ? case_variants(code) : U"";
  if (codes.empty()) codes = {&code, 1};
  return (members_among(*formula_, codes) >> codes.find(code) & 1) != 0;
}

bool CharClass::may_be_few() const {
  const bool is_digit = formula_ && formula_->property == &digit_property();
  return listed_.count() <= 10 && !is_digit;
}

std::optional<bool> CharClass::equals(const CharClass& other) const {
  if (!formula_ && !other.formula_) return listed_ == other.listed_;
  if ((listed_ & core_characters()) != (other.listed_ & core_characters())) return false;
  if (formula_ && other.formula_ && same_formula(*formula_, *other.formula_)) return true;
  return std::nullopt;
}

}  // namespace verbatim::regex
