#pragma once

#include <cstddef>
#include <string_view>

#include "base/utf8.h"

namespace verbatim::regex {

// Thrown, within the parser only, for a pattern that Rust refuses. Policies never learn why.
struct InvalidPattern {};

inline void require_valid(bool condition) {
  if (!condition) throw InvalidPattern();
}

// Rust refuses syntax nested deeper than this. Every group, repetition, bracket and set operation
// is a level, and so is every sequence, choice or union of two or more items.
inline constexpr size_t kMaxNesting = 250;

// A piece of syntax with the number of levels in it.
template <typename Value>
struct Nested {
  Value value;
  size_t levels = 0;
};

inline size_t one_level_above(size_t levels) {
  require_valid(levels < kMaxNesting);
  return levels + 1;
}

struct Flags {
  bool any_case = false;      // i
  bool multi_line = false;    // m
  bool dot_is_any = false;    // s
  bool swap_greed = false;    // U
  bool free_spacing = false;  // x
  bool unicode = true;        // u
  bool crlf = false;          // R
};

// A place in a pattern, with the flags in force there. Copy it to look ahead.
class Cursor {
 public:
  static constexpr char32_t kEnd = 0xFFFFFFFF;

  explicit Cursor(std::string_view pattern) : rest_(pattern) {}

  std::string_view rest() const { return rest_; }
  char32_t peek() const { return rest_.empty() ? kEnd : utf8::decode(rest_).code; }

  // The next character. The pattern is invalid without one.
  char32_t take() {
    require_valid(!rest_.empty());
    const utf8::Character next = utf8::decode(rest_);
    rest_.remove_prefix(next.size);
    return next.code;
  }

  bool take_if(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  void skip_white_space() {
    while (!rest_.empty() && utf8::is_white_space(peek())) take();
  }

  // Skips what (?x) ignores: white space and comments.
  Cursor& skip_ignored() {
    if (!flags.free_spacing) return *this;
    for (skip_white_space(); take_if("#"); skip_white_space()) {
      const size_t line_end = rest_.find('\n');
      rest_.remove_prefix(line_end == rest_.npos ? rest_.size() : line_end);
    }
    return *this;
  }

  Flags flags;

 private:
  std::string_view rest_;
};

}  // namespace verbatim::regex
