#include "pss/field.h"

#include <fmt/core.h>

#include <charconv>

#include "base/escape.h"

namespace verbatim::pss {

Field::Field(const Json* value, std::string path)
    : value_(value && !value->is_null() ? value : nullptr), path_(std::move(path)) {}

Field Field::operator[](std::string_view key) const {
  if (value_ && !value_->is_object()) refuse("a mapping");
  return {value_ ? value_->find(key) : nullptr,
          path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key)};
}

std::string Field::text() const { return optional_text().value_or(""); }

std::optional<std::string> Field::optional_text() const {
  if (!value_) return std::nullopt;
  if (!value_->is_string()) refuse("a string");
  return value_->string();
}

std::optional<bool> Field::flag() const {
  if (!value_) return std::nullopt;
  const std::string text = value_->dump();
  if (text != "true" && text != "false") refuse("true or false");
  return text == "true";
}

std::optional<int64_t> Field::integer() const {
  if (!value_) return std::nullopt;
  const std::string text = value_->dump();
  int64_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size()) refuse("a whole number");
  return number;
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> all;
  for (const Field& item : items()) all.push_back(item.text());
  return all;
}

std::vector<Field> Field::items() const {
  std::vector<Field> all;
  if (!value_) return all;
  if (!value_->is_array()) refuse("a list");
  for (const Json& item : value_->array()) {
    all.push_back({&item, fmt::format("{}[{}]", path_, all.size())});
  }
  return all;
}

std::vector<std::string> Field::keys() const {
  std::vector<std::string> all;
  if (!value_) return all;
  if (!value_->is_object()) refuse("a mapping");
  for (const auto& [key, value] : value_->object()) {
    if (!value.is_null()) all.push_back(key);
  }
  return all;
}

const Json& Field::json() const {
  static const Json null;
  return value_ ? *value_ : null;
}

BadInput Field::error(std::string reason, std::string_view cause) const {
  return {std::move(reason),
          fmt::format("{}{}{}", printable(path_), path_.empty() ? "" : ": ", cause)};
}

void Field::refuse(std::string_view expected) const {
  const std::string found = value_->is_string()   ? "the string " + quote_start(value_->string())
                            : value_->is_array()  ? "a list"
                            : value_->is_object() ? "a mapping"
                                                  : value_->dump();
  throw error("field_type", fmt::format("expected {}, found {}", expected, found));
}

Json json_of(const std::vector<std::string>& texts) {
  return Json::Array(texts.begin(), texts.end());
}

Json merged(const Json& first, const Json::Object& second) {
  Json::Object members = first.object();
  members.insert(members.end(), second.begin(), second.end());
  return members;
}

}  // namespace verbatim::pss
