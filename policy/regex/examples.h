#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::regex {

// A family of texts, as a row of slots that each take one character or, if they repeat, any number.
class Form {
 public:
  struct Slot {
    std::u32string choices;  // Empty for any character but NUL.
    bool repeats = false;
  };

  Form& text(std::string_view exact);
  Form& any_of(std::u32string choices);
  Form& anything() { return any_of({}); }

  const std::vector<Slot>& slots() const { return slots_; }

 private:
  std::vector<Slot> slots_;
};

// Up to `count` different texts of `form` in which `pattern` finds a match. Word boundaries and
// line anchors are taken to hold anywhere, so the caller must confirm a text; but fewer than
// `count` means that there are no others. Throws CannotDecide.
std::vector<std::string> examples(std::string_view pattern, const Form& form, size_t count);

// How many bytes of `text` the pattern can read, from the start, before it is stuck.
// Throws CannotDecide.
size_t readable_prefix(std::string_view pattern, std::string_view text);

}  // namespace verbatim::regex
