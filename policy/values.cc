#include "policy/values.h"

#include "policy/rego/value_json.h"

namespace verbatim::policy {
namespace {

using rego::Value;

Value with_at(const Value& object, std::span<const std::string_view> path, const Value& value) {
  if (path.empty()) return value;
  std::vector<Value::Member> members;
  if (object.is(Value::Type::kObject)) members = object.members();
  const Value key = Value::string(path.front());
  std::erase_if(members, [&](const Value::Member& member) { return member.first == key; });
  const Value part = with_at(object[key], path.subspan(1), value);
  if (part.is_defined()) members.emplace_back(key, part);
  return Value::object(std::move(members));
}

}  // namespace

std::string_view text_of(const Value& value) {
  return value.is(Value::Type::kString) ? value.as_string() : "";
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t at = 0; (at = text.find(separator)) != text.npos; text.remove_prefix(at + 1)) {
    parts.emplace_back(text.substr(0, at));
  }
  parts.emplace_back(text);
  return parts;
}

std::vector<std::string> texts_of(const Value& list) {
  std::vector<std::string> texts;
  for (const Value& item : list.values()) {
    if (item.is(Value::Type::kString)) texts.emplace_back(item.as_string());
  }
  return texts;
}

Value list_of(std::span<const std::string> texts) {
  std::vector<Value> items;
  items.reserve(texts.size());
  for (const std::string& text : texts) items.push_back(Value::string(text));
  return Value::array(std::move(items));
}

Value with(const Value& object, std::initializer_list<std::string_view> path, const Value& value) {
  return with_at(object, path, value);
}

Json json_of(const Value& value) {
  if (value.is(Value::Type::kString)) return value.as_string();
  if (value.is(Value::Type::kBoolean)) return value.is_truthy();
  if (value.is(Value::Type::kNumber)) return Json::Number{rego::to_json(value)};
  if (value.is(Value::Type::kObject)) {
    Json::Object object;
    for (const auto& [key, part] : value.members()) {
      object.emplace_back(rego::to_print_text(key), json_of(part));
    }
    return object;
  }
  if (!value.is_collection()) return {};
  Json::Array array;
  for (const Value& item : value.values()) array.push_back(json_of(item));
  return array;
}

}  // namespace verbatim::policy
