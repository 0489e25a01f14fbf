#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/oracle.h"

// What it means for Verbatim to agree with a reference. No target has a rule of its own.
namespace verbatim::fuzz {

using Parts = std::vector<std::string>;

class Finding : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

struct Answer {
  enum class Kind { kValue, kRefusal, kUndecided };
  Kind kind;
  Parts parts;  // The value, or else the reason and the message.

  bool is_value() const { return kind == Kind::kValue; }
};

// Runs the product. Throws Finding if it refuses without a reason, or with a message that is not
// safe on a terminal. Any other exception is a fault too, and passes through.
Answer answer_of(const std::function<Parts()>& product);

// Throws Finding unless one of these holds, and counts which:
// - both give the same value, or both refuse;
// - Verbatim cannot decide, or the reference gave no answer in time;
// - the difference is among those tolerated in agreement.cc.
// Where the reference crashes, Verbatim must not give a value.
void require_agreement(std::string_view reference, const Answer& ours,
                       const testing::Reply& theirs);

// For a part of Kata that may read bytes in another way than the agent. If it does, Verbatim must
// have refused or warned.
void require_warning_of_difference(std::string_view reference, const Answer& ours, bool has_warned,
                                   const testing::Reply& theirs);

// For a property that needs no reference.
void require(bool holds, std::string_view property);
void require_same(const Parts& found, const Parts& expected, std::string_view property);
void require_printable(std::string_view text);
void count(std::string_view subject, std::string_view outcome);

// A line for each outcome so far, with its count.
std::string tally();
// Throws Finding if over a tenth of the comparisons with any reference had no verdict.
void require_few_undecided();

}  // namespace verbatim::fuzz
