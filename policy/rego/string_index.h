#pragma once

#include <span>
#include <vector>

#include "policy/rego/limits.h"
#include "policy/rego/value.h"

namespace verbatim::rego {

// Finds the positions of a string among a collection's values, for one step that searches the same
// collection again and again. It is what makes "each of these is one of those" take linear time.
class StringIndex {
 public:
  // Whether candidates() is ready for `collection`, which it is from the second time in a row.
  bool prepare(const Value& collection, Budget& budget);
  // Rising positions, among which is that of every value that equals `text`.
  std::span<const uint32_t> candidates(std::string_view text) const;

 private:
  size_t bucket_of(std::string_view text) const;

  Value collection_;                 // Held, so that no other can have its address.
  std::vector<uint32_t> positions_;  // By bucket.
  std::vector<uint32_t> starts_;     // Of each bucket, then the end. Empty until it is built.
};

}  // namespace verbatim::rego
