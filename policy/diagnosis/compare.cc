// A distance is about one for each value of the input that would have to change, and down to a half
// for a string that is nearly right.

#include "policy/diagnosis/compare.h"

#include <algorithm>

#include "base/error.h"
#include "policy/regex/examples.h"

namespace verbatim::diagnosis {
namespace {

using rego::Value;
using Kind = Mismatch::Kind;
using Type = Value::Type;

// Of a pattern's text, only so much is searched for the place where it goes wrong.
constexpr size_t kMaxSearchedText = 4096;

template <typename Iterator>
size_t agreeing(const Iterator& first, const Iterator& first_end, const Iterator& second,
                const Iterator& second_end) {
  return static_cast<size_t>(std::mismatch(first, first_end, second, second_end).first - first);
}

size_t common_prefix(std::string_view a, std::string_view b) {
  return agreeing(a.begin(), a.end(), b.begin(), b.end());
}

// From 0 up to, but not including, 1. The start of a string tends to say what it is, so that counts
// for more than its end.
double likeness(const Value& found, const Value& wanted) {
  if (!found.is(Type::kString) || !wanted.is(Type::kString)) return 0;
  const size_t prefix = common_prefix(found.as_string(), wanted.as_string());
  const std::string_view a = found.as_string().substr(prefix);
  const std::string_view b = wanted.as_string().substr(prefix);
  const size_t suffix = agreeing(a.rbegin(), a.rend(), b.rbegin(), b.rend());
  // A small share for the rest of `wanted`, so that the shorter of two continuations is nearer.
  return (static_cast<double>(prefix) + static_cast<double>(suffix) / 2) /
         (static_cast<double>(found.as_string().size() + 1) + static_cast<double>(b.size()) / 1000);
}

// The operand that stands for the input: one that is a field as it is, or else is made of the input
// alone, or else depends on it at all.
const Operand* subject_of(const std::vector<Operand>& operands) {
  const auto rank = [](const Operand& operand) {
    if (!operand.input_source()) return 0;
    if (operand.place && operand.place->is_input()) return 3;
    return operand.other_source() ? 1 : 2;
  };
  const auto best = std::ranges::max_element(operands, {}, rank);
  return best == operands.end() || rank(*best) == 0 ? nullptr : &*best;
}

// A number or a fragment that the policy computed says less than what it was computed from.
Value shown(const Operand& operand, const PlacePointer& source) {
  if (operand.counted.is_defined()) return operand.counted;
  return operand.place || !source ? operand.value : source->value;
}

class Comparison {
 public:
  Comparison(const Tracer& tracer, const Statement& statement, const std::vector<Operand>& operands)
      : tracer_(tracer), statement_(statement), operands_(operands) {}

  std::vector<Mismatch> take() { return std::move(mismatches_); }

  Mismatch& add(Kind kind, const Operand& found, const Operand& wanted) {
    Mismatch mismatch{kind,        statement_,   found.input_source(),
                      found.value, wanted.value, wanted.other_source()};
    for (const Operand& operand : operands_) {
      for (const PlacePointer& source : operand.sources) {
        const bool is_own = source == mismatch.field || source == operand.place;
        if (source->is_input() && !is_own) mismatch.other_fields.push_back(source);
      }
    }
    return mismatches_.emplace_back(std::move(mismatch));
  }

  void add_unmet(const Operand& found) {
    Mismatch& mismatch = add(Kind::kUnmet, found, {});
    mismatch.found = shown(found, mismatch.field);
    mismatch.is_of_size = found.counted.is_defined();
  }

  void add_equal(const Operand& found, const Operand& wanted) {
    if (found.place || found.value.is_collection()) return add_differences(found, wanted);
    if (!wanted.other_source()) return add_unmet(found);
    Mismatch& mismatch = add(Kind::kDiffers, found, wanted);
    mismatch.found = shown(found, mismatch.field);
    mismatch.wanted = shown(wanted, mismatch.wanted_from);
    mismatch.is_of_size = found.value.is(Type::kNumber) && mismatch.found.is_collection();
  }

  void add_pattern(const Operand& text, const Operand& pattern) {
    if (!text.value.is(Type::kString) || !pattern.value.is(Type::kString)) return add_unmet(text);
    Mismatch& mismatch = add(Kind::kPattern, text, pattern);
    const std::string_view whole = text.value.as_string();
    try {
      if (whole.size() <= kMaxSearchedText) {
        mismatch.agreeing = regex::readable_prefix(pattern.value.as_string(), whole);
      }
    } catch (const CannotDecide&) {
      mismatch.agreeing = 0;  // It only ranks and words the cause.
    }
    // A tie goes to an exact value, which tells the user more.
    mismatch.distance -=
        static_cast<double>(mismatch.agreeing) / static_cast<double>(whole.size() + 2) / 2;
  }

  // The item of `list` that is most like `item`.
  Operand nearest(const Operand& list, const Value& item, bool list_is_input) const {
    const std::span<const Value> items = list.value.values();
    const auto best = std::ranges::max_element(items, {}, [&](const Value& other) {
      return list_is_input ? likeness(other, item) : likeness(item, other);
    });
    if (best == items.end() || !is_near(item, *best)) return {};
    return tracer_.part(list, key_at(list.value, static_cast<size_t>(best - items.begin())));
  }

  void add_member(const Operand& item, const Operand& list, bool list_is_input) {
    const Operand near = nearest(list, item.value, list_is_input);
    if (list_is_input) {
      add(Kind::kLacks, list, item).found = near.value;
    } else if (near.value.is_defined()) {
      add_differences(item, near);
    } else {
      add(Kind::kUnlisted, item, list);
    }
  }

 private:
  void add_differences(const Operand& found, const Operand& wanted) {
    if (found.value == wanted.value) return;
    if (!found.value.is_defined() || !wanted.value.is_defined()) {
      add(found.value.is_defined() ? Kind::kUnlisted : Kind::kMissing, found, wanted);
    } else if (const std::vector<Value> keys = keys_to_compare(found.value, wanted.value);
               !keys.empty()) {
      for (const Value& key : keys) {
        add_differences(tracer_.part(found, key), tracer_.part(wanted, key));
      }
    } else {
      Mismatch& mismatch = add(Kind::kDiffers, found, wanted);
      mismatch.distance -= likeness(found.value, wanted.value) / 2;
      if (found.value.is(Type::kString) && wanted.value.is(Type::kString)) {
        mismatch.agreeing = common_prefix(found.value.as_string(), wanted.value.as_string());
      }
      if (found.value.is_collection()) mismatch.distance += unshared(found.value, wanted.value);
    }
  }

  // The parts that differ, where that says more than the whole does.
  static std::vector<Value> keys_to_compare(const Value& found, const Value& wanted) {
    std::vector<Value> keys;
    if (found.is(Type::kObject) && wanted.is(Type::kObject)) {
      std::ranges::set_union(found.keys(), wanted.keys(), std::back_inserter(keys));
    } else if (found.is(Type::kArray) && wanted.is(Type::kArray) &&
               found.values().size() == wanted.values().size()) {
      for (size_t i = 0; i < found.values().size(); ++i) {
        if (found.values()[i] != wanted.values()[i]) keys.push_back(Value::count(i));
      }
      if (keys.size() > 1) keys.clear();
    }
    return keys;
  }

  // The share of the items that only one of two collections has.
  static double unshared(const Value& a, const Value& b) {
    const auto set_of = [](const Value& items) {
      return Value::set({items.values().begin(), items.values().end()});
    };
    const Value first = set_of(a);
    const Value second = set_of(b);
    std::vector<Value> rest;
    std::ranges::set_symmetric_difference(first.values(), second.values(),
                                          std::back_inserter(rest));
    return static_cast<double>(rest.size()) /
           static_cast<double>(first.values().size() + second.values().size() + 1);
  }

  const Tracer& tracer_;
  const Statement& statement_;
  const std::vector<Operand>& operands_;
  std::vector<Mismatch> mismatches_;
};

Mismatch out_of_reach(const Statement& statement, const std::vector<Operand>& operands) {
  Mismatch mismatch{.kind = Kind::kPolicy, .statement = statement, .distance = kOutOfReach};
  for (const Operand& operand : operands) {
    if (!mismatch.wanted_from) mismatch.wanted_from = operand.other_source();
  }
  return mismatch;
}

}  // namespace

bool is_near(const Value& found, const Value& wanted) {
  return std::max(likeness(found, wanted), likeness(wanted, found)) >= 0.7;
}

double size_of(const Value& value) {
  double size = 0;
  for (const Value& part : value.values()) size += size_of(part);
  return std::max(size, 1.0);
}

std::vector<Mismatch> compare(const Tracer& tracer, const Statement& statement, Relation relation,
                              const std::vector<Operand>& operands) {
  const Operand* subject = subject_of(operands);
  if (subject == nullptr) return {out_of_reach(statement, operands)};
  const Operand& other = subject == &operands.front() ? operands.back() : operands.front();
  const bool is_last = subject == &operands.back();

  Comparison comparison(tracer, statement, operands);
  if (!subject->value.is_defined() && subject->place) {
    const PlacePointer field = subject->input_source();
    if (subject->place->is_input()) {
      comparison.add(Kind::kMissing, *subject, other);
    } else {
      comparison.add(Kind::kUnlisted, Operand::at(field), *subject);
    }
  } else if (relation == Relation::kEqual && subject->value.is_defined() &&
             subject->value != other.value) {
    comparison.add_equal(*subject, other);
  } else if (relation == Relation::kMatches && is_last) {
    comparison.add_pattern(*subject, other);
  } else if (relation == Relation::kMember) {
    comparison.add_member(operands.front(), operands.back(), is_last);
  } else {
    comparison.add_unmet(*subject);
  }
  std::vector<Mismatch> mismatches = comparison.take();
  if (relation == Relation::kAbsent) mismatches[0].distance += size_of(subject->value);
  return mismatches;
}

}  // namespace verbatim::diagnosis
