#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace verbatim {

// A JSON document for Verbatim's own input and output. Members keep their order, and numbers
// their text. Requests are not read this way: they follow the agent (policy/rego/value_json.h).
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  struct Number {
    std::string text;
  };

  Json() = default;  // null
  Json(std::same_as<bool> auto value) : value_(value) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Json(Integer value) : value_(Number{std::to_string(value)}) {}
  Json(Number value) : value_(std::move(value)) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(std::string_view value) : value_(std::string(value)) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  // Throws BadInput with the line and column. A repeated key is an error.
  static Json parse(std::string_view text);

  // One line, safe on a terminal: invisible characters are escaped, and invalid UTF-8 is U+FFFD.
  std::string dump() const;

  bool is_null() const { return std::holds_alternative<std::monostate>(value_); }
  bool is_string() const { return std::holds_alternative<std::string>(value_); }
  bool is_array() const { return std::holds_alternative<Array>(value_); }
  bool is_object() const { return std::holds_alternative<Object>(value_); }

  // Each throws BadInput for a value of another type.
  bool boolean() const;
  uint64_t unsigned_integer() const;
  const std::string& string() const;
  const Array& array() const;
  const Object& object() const;

  // A member of an object. find() gives nullptr where at() throws BadInput.
  const Json* find(std::string_view key) const;
  const Json& at(std::string_view key) const;

 private:
  template <typename Type>
  const Type& as(std::string_view expected) const;
  void dump_to(std::string& text) const;

  std::variant<std::monostate, bool, Number, std::string, Array, Object> value_;
};

}  // namespace verbatim
