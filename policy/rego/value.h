#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "policy/rego/number.h"

namespace verbatim::rego {

// An immutable Rego value. Copies, and the parts of a string, share their storage. Strings are
// valid UTF-8, and no collection holds an undefined value.
class Value {
 public:
  // In the order in which regorus sorts values of different types.
  enum class Type : uint8_t {
    kNull,
    kBoolean,
    kNumber,
    kString,
    kArray,
    kSet,
    kObject,
    kUndefined
  };
  using Member = std::pair<Value, Value>;

  constexpr Value() = default;  // Undefined.
  static Value null() { return {Type::kNull, 0}; }
  static Value boolean(bool truth) { return {Type::kBoolean, truth ? 1 : 0}; }
  static Value integer(int64_t value) { return {Type::kNumber, value}; }
  static Value count(size_t value) { return integer(static_cast<int64_t>(value)); }
  static Value number(const Number& value);
  // These throw CannotDecide for a value beyond the limits. Of equal keys, the last value counts.
  static Value string(std::string_view text);
  static Value array(std::vector<Value> items);
  static Value set(std::vector<Value> items);
  static Value object(std::vector<Member> members);

  // `part` lies within this string.
  Value substring(std::string_view part) const;

  Type type() const { return type_; }
  bool is(Type type) const { return type_ == type; }
  bool is_defined() const { return type_ != Type::kUndefined; }
  bool is_collection() const { return type_ >= Type::kArray && type_ <= Type::kObject; }
  // Whether a statement with this value holds.
  bool is_truthy() const { return type_ == Type::kBoolean ? data_.integer != 0 : is_defined(); }

  // Each is for values of its own type only.
  Number as_number() const;
  std::string_view as_string() const { return {data_.text, size_}; }

  // The sorted keys of an object, or the items of a set. Empty for other types.
  std::span<const Value> keys() const {
    return is(Type::kObject) || is(Type::kSet) ? Items(data_.items, size_) : Items();
  }
  // The items of an array or set, or an object's values in the order of keys().
  std::span<const Value> values() const {
    return is_collection() ? Items(data_.items + (is(Type::kObject) ? size_ : 0), size_) : Items();
  }
  std::vector<Member> members() const;

  // What `value[key]` is in Rego: undefined where there is no such part.
  const Value& operator[](const Value& key) const;
  const Value& operator[](std::string_view key) const;

  // Roughly the bytes that a copy with nothing shared would take.
  uint64_t weight() const { return is_collection() ? collection_weight() : sizeof(Value) + size_; }

  friend bool operator==(const Value& left, const Value& right) {
    if (left.type_ != right.type_ || left.size_ != right.size_) return false;
    return left.is(Type::kString) ? left.as_string() == right.as_string()
                                  : std::is_eq(left <=> right);
  }
  friend std::weak_ordering operator<=>(const Value& left, const Value& right);

 private:
  using Items = std::span<const Value>;
  struct Collection;

  Value(Type type, int64_t integer) : type_(type), data_{integer} {}
  static Value collection(Type type, std::vector<Value> items);
  const Collection& storage() const;
  uint64_t collection_weight() const;

  Type type_ = Type::kUndefined;
  uint32_t size_ = 0;
  union {
    int64_t integer;
    const char* text;
    const Value* items;  // An object has all its keys, then all its values.
  } data_ = {0};
  // The text, the Collection, or a Number that is no 64-bit integer.
  std::shared_ptr<const void> owner_;
};

extern const Value kUndefined;

// "a string", "an array" and so on, for messages.
std::string_view describe(Value::Type type);

}  // namespace verbatim::rego
