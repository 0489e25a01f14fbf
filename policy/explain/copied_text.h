#pragma once

#include <string>
#include <string_view>
#include <vector>

// Undoing what a terminal does to a message, as far as that is certain.
namespace verbatim::policy {

// What indenting, padding and quoting put around a line break.
inline constexpr std::string_view kFiller = " \t\r\n#>|";

// Without the escape sequences of colours and links. The agent's message has none of its own.
std::string without_colours(std::string_view text);

// Lines that were one, joined again.
struct Joined {
  struct Break {
    size_t offset;    // In `text`.
    bool is_certain;  // That it has as many spaces around it as the original had.
  };

  std::string text;
  std::vector<Break> breaks;
};

// `text` is whole lines. Only `text.substr(start)` is joined, and its first line says no more than
// how wide lines are.
Joined join_wrapped(std::string_view text, size_t start);

// Whether the request that was printed at `begin`, and then quoted so many times, is certain to
// have the original's strings.
bool is_intact(const Joined& joined, size_t begin, size_t quotings);

}  // namespace verbatim::policy
