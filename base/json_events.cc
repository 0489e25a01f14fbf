// The only file that includes nlohmann/json. Its event interface builds no tree and does not
// recurse; what it takes beyond RFC 8259 (a byte order mark, anything after a NUL) is refused here.

#include "base/json_events.h"

#include <fmt/core.h>

#include <iterator>
#include <nlohmann/json.hpp>
#include <string>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim {
namespace {

// The library reports positions only with its own errors, so this iterator shares its position.
struct SharedCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char& operator*() const { return **position; }
  SharedCursor& operator++() {
    ++*position;
    return *this;
  }
  bool operator==(const SharedCursor& other) const { return *position == *other.position; }

  const char** position;
};

// The library's message, without its prefix and its copy of the input.
std::string cause_of(const nlohmann::json::exception& error) {
  constexpr int kNumberOverflow = 406;
  if (error.id == kNumberOverflow) return "the number is out of range";
  std::string_view message = error.what();
  if (const size_t dash = message.find(" - "); dash != message.npos)
    message.remove_prefix(dash + 3);
  return printable(message.substr(0, message.find("; last read")));
}

class Adapter {
 public:
  explicit Adapter(JsonHandler& handler) : handler_(handler) {}

  bool null() { return handler_.on_null(), true; }
  bool boolean(bool value) { return handler_.on_boolean(value), true; }
  bool number_unsigned(uint64_t value) { return handler_.on_unsigned(value), true; }
  bool number_integer(int64_t value) {
    value == 0 ? handler_.on_decimal("-0") : handler_.on_negative(value);
    return true;
  }
  bool number_float(double, std::string text) {
    // The library writes the C locale's decimal point into its copy of the text.
    if (const size_t point = text.find_first_not_of("+-0123456789eE"); point != text.npos) {
      text[point] = '.';
    }
    return handler_.on_decimal(text), true;
  }
  bool string(const std::string& value) { return handler_.on_string(value), true; }
  bool key(const std::string& key) { return handler_.on_key(key), true; }
  bool start_array(size_t) { return descend(), handler_.on_array(), true; }
  bool start_object(size_t) { return descend(), handler_.on_object(), true; }
  bool end_array() { return --depth_, handler_.on_end(), true; }
  bool end_object() { return end_array(); }
  static bool binary(const nlohmann::json::binary_t&) { return false; }
  static bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) {
    throw BadInput("json_syntax", "not JSON: " + cause_of(error));
  }

 private:
  void descend() {
    if (++depth_ <= kMaxJsonDepth) return;
    throw BadInput("json_depth", fmt::format("JSON nested deeper than {} levels", kMaxJsonDepth));
  }

  JsonHandler& handler_;
  size_t depth_ = 0;
};

size_t read(std::string_view text, size_t offset, JsonHandler& handler, bool to_the_end) {
  const char* const start = text.data() + offset;
  const char* position = start;
  const char* end = text.data() + text.size();
  try {
    if (text.substr(offset).starts_with('\xEF')) {
      throw BadInput("json_syntax", "not JSON: a byte order mark or other stray bytes");
    }
    Adapter adapter(handler);
    nlohmann::json::sax_parse(SharedCursor{&position}, SharedCursor{&end}, &adapter,
                              nlohmann::json::input_format_t::json, to_the_end);
    if (position[-1] == '\0') throw BadInput("json_syntax", "not JSON: a NUL byte");
  } catch (Error& error) {
    const char* const last_read = position == start ? start : position - 1;
    error.add_place(line_and_column(text, static_cast<size_t>(last_read - text.data())));
    throw;
  }
  return static_cast<size_t>(position - text.data());
}

}  // namespace

void read_json(std::string_view text, JsonHandler& handler) { read(text, 0, handler, true); }

size_t read_json_at(std::string_view text, size_t offset, JsonHandler& handler) {
  return read(text, offset, handler, false);
}

}  // namespace verbatim
