#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace verbatim {

// serde_json, which the agent uses, refuses a 128th level of nesting.
inline constexpr size_t kMaxJsonDepth = 127;

// Receives a JSON text piece by piece, so that each reader can build its own kind of value.
class JsonHandler {
 public:
  virtual ~JsonHandler() = default;
  virtual void on_null() = 0;
  virtual void on_boolean(bool value) = 0;
  virtual void on_unsigned(uint64_t value) = 0;
  virtual void on_negative(int64_t value) = 0;
  // Any other number, as written: a fraction, an exponent, -0, or an integer beyond 64 bits.
  virtual void on_decimal(std::string_view text) = 0;
  virtual void on_string(std::string_view value) = 0;
  virtual void on_key(std::string_view key) = 0;
  virtual void on_array() = 0;
  virtual void on_object() = 0;
  // Closes the innermost array or object.
  virtual void on_end() = 0;
};

// Reads `text`, which must be one RFC 8259 value: UTF-8, with no byte order mark or lone
// surrogate. Throws BadInput; it and any Error of the handler's name the line and column.
void read_json(std::string_view text, JsonHandler& handler);

// Reads the value that starts at `offset`, and returns the offset after it. The value must be an
// object, an array or a string, which show where they end.
size_t read_json_at(std::string_view text, size_t offset, JsonHandler& handler);

}  // namespace verbatim
