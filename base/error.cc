#include "base/error.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"

namespace verbatim {

void Error::add_place(std::string_view place) { message_ = printable(place) + ": " + message_; }

CannotDecide out_of_memory(std::string_view place) {
  return {"memory_limit", printable(place) + ": this needs more memory than Verbatim may use"};
}

std::string line_and_column(std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const size_t line_start = before.rfind('\n') + 1;  // npos wraps to 0.
  return fmt::format("line {}, column {}", std::count(before.begin(), before.end(), '\n') + 1,
                     before.size() - line_start + 1);
}

}  // namespace verbatim
