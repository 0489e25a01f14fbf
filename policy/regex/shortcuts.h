#pragma once

#include <bitset>
#include <string_view>

#include "policy/regex/tree.h"

namespace verbatim::regex {

// Tells where Rust's shortcuts may make it report another match than the leftmost.
class Shortcuts {
 public:
  // One bit for each ASCII character, and one for all others together.
  using Characters = std::bitset<kLastAscii + 2>;

  explicit Shortcuts(const Node& root);

  // Whether Rust may settle for a match that lies within the leftmost one and ends before it.
  bool may_stop_at_earlier_end() const { return ends_in_literal_; }

  // Whether Rust may settle for any match that starts within `leftmost`.
  bool may_stop_within(std::string_view leftmost) const;

 private:
  bool ends_in_literal_ = false;
  Characters misleading_;  // Each may start an inner literal, and may also come before it.
};

}  // namespace verbatim::regex
