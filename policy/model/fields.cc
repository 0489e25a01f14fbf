#include "policy/model/fields.h"

#include <algorithm>

#include "base/escape.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy::model {
namespace {

using rego::Value;
using enum Value::Type;

bool is_missing(const Value& value) { return !value.is_defined() || value.is(kNull); }

bool are_texts(std::span<const Value> values) {
  return std::ranges::all_of(values, [](const Value& value) { return value.is(kString); });
}

std::optional<int64_t> integer_of(const Value& value) {
  return value.is(kNumber) ? value.as_number().as_int64() : std::nullopt;
}

}  // namespace

Fields::Fields(Value object, std::string path, Texts& unread)
    : object_(std::move(object)), path_(std::move(path)), unread_(unread) {}

void Fields::note_the_rest() {
  if (!is_missing(object_) && !object_.is(kObject)) {
    return unread_.push_back(path_.empty() ? std::string(kPolicyData) : path_);
  }
  for (const auto& [key, value] : object_.members()) {
    const bool is_asked = key.is(kString) && std::ranges::count(asked_, key.as_string()) > 0;
    if (!is_asked && !is_missing(value)) unread_.push_back(path_to(rego::to_print_text(key)));
  }
}

std::string Fields::path_to(std::string_view key) const {
  return path_ + (path_.empty() ? "" : ".") + printable(key);
}

void Fields::require(bool holds, std::string_view key) {
  if (holds) return;
  std::string path = path_to(key);
  if (unread_.empty() || unread_.back() != path) unread_.push_back(std::move(path));
}

const Value& Fields::any(std::string_view key) {
  asked_.emplace_back(key);
  return object_[key];
}

const Value& Fields::typed(std::string_view key, Value::Type type) {
  const Value& value = any(key);
  require(is_missing(value) || value.is(type), key);
  return value;
}

std::string Fields::text(std::string_view key) { return std::string(text_of(typed(key, kString))); }

bool Fields::flag(std::string_view key) { return typed(key, kBoolean).is_truthy(); }

std::optional<int64_t> Fields::number(std::string_view key) {
  const Value& value = any(key);
  require(is_missing(value) || integer_of(value), key);
  return integer_of(value);
}

Texts Fields::texts(std::string_view key) {
  const Value& list = typed(key, kArray);
  require(are_texts(list.values()), key);
  return texts_of(list);
}

std::vector<int64_t> Fields::numbers(std::string_view key) {
  std::vector<int64_t> all;
  for (const Value& item : typed(key, kArray).values()) {
    const std::optional<int64_t> integer = integer_of(item);
    require(integer.has_value(), key);
    if (integer) all.push_back(*integer);
  }
  return all;
}

TextMap Fields::text_map(std::string_view key) {
  TextMap map;
  for (const auto& [name, value] : typed(key, kObject).members()) {
    const bool is_text = name.is(kString) && value.is(kString);
    require(is_text, key);
    if (is_text) map.emplace(name.as_string(), value.as_string());
  }
  return map;
}

std::vector<Texts> Fields::commands(std::string_view key, Texts& lines) {
  std::vector<Texts> all;
  for (const Value& command : typed(key, kArray).values()) {
    require(command.is(kString) || (command.is(kArray) && are_texts(command.values())), key);
    if (command.is(kString)) lines.emplace_back(command.as_string());
    all.push_back(command.is_collection() ? texts_of(command) : split_at(text_of(command), ' '));
  }
  return all;
}

}  // namespace verbatim::policy::model
