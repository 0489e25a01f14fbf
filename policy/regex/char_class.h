#pragma once

// A class such as [a-f] is a list of ranges. One that needs Unicode's tables, such as [\w--\d], is
// listed for the core characters only, which is all that ASCII text asks for. For the rest it
// keeps its formula, and works that out for each character that a text brings.

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "policy/regex/code_set.h"
#include "policy/regex/property.h"

namespace verbatim::regex {

struct Formula {
  enum class Kind { kListed, kProperty, kUnion, kIntersection, kEitherNotBoth, kNot, kAnyCase };

  Kind kind;
  CodeSet listed;
  const Property* property = nullptr;
  std::vector<std::shared_ptr<const Formula>> operands;
  size_t terms = 1;  // In the whole formula: what it costs to work out.
};

class CharClass {
 public:
  CharClass() = default;
  explicit CharClass(CodeSet members);
  explicit CharClass(const Property& property);

  static CharClass union_of(std::vector<CharClass> parts);
  CharClass intersection(const CharClass& other) const;
  CharClass without(const CharClass& other) const;
  CharClass either_not_both(const CharClass& other) const;
  // Throws CannotDecide: regex_surrogate_gap.
  CharClass negated() const;
  CharClass in_any_case() const;

  // Throws CannotDecide if the formula needs what is not known of the character.
  bool contains(char32_t code) const;

  // Every member, or only the core ones if there is a formula.
  const CodeSet& listed() const { return listed_; }
  const Formula* formula() const { return formula_.get(); }

  // False where the formula may come to one character or none.
  bool has_several() const { return several_ || listed_.count() > 1; }
  // Whether Rust may spell the class out as literals, which it does up to ten members.
  bool may_be_few() const;
  // Empty where that would take Unicode's tables in full.
  std::optional<bool> equals(const CharClass& other) const;

 private:
  CharClass(const CodeSet& members, Formula::Kind kind, const std::vector<CharClass>& operands);

  CodeSet listed_;
  std::shared_ptr<const Formula> formula_;
  bool several_ = false;
};

// `members` with the other case of each ASCII letter.
CodeSet in_any_ascii_case(const CodeSet& members);

}  // namespace verbatim::regex
