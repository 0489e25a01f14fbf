#include "policy/diagnosis/place.h"

#include <algorithm>

#include "base/escape.h"
#include "policy/rego/value_json.h"

namespace verbatim::diagnosis {
namespace {

using rego::Value;
using Type = Value::Type;

bool is_name(std::string_view text) {
  const auto is_letter = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  };
  return !text.empty() && is_letter(text[0]) &&
         std::ranges::all_of(text, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

const void* storage_of(const Value& value) {
  if (value.is(Type::kString)) return value.as_string().data();
  return value.values().empty() ? nullptr : value.values().data();
}

}  // namespace

std::vector<Value> Place::keys() const {
  std::vector<Value> path = parent ? parent->keys() : std::vector<Value>();
  path.push_back(key);
  return path;
}

std::string Place::text() const {
  if (!parent) return printable(key.as_string());
  const bool is_string = key.is(Type::kString);
  if (is_string && is_name(key.as_string())) {
    const bool is_first = is_input() && !parent->parent;
    return (is_first ? "" : parent->text() + ".") + std::string(key.as_string());
  }
  if (!key.is_defined()) return parent->text() + "[undefined]";
  return parent->text() + "[" +
         (is_string ? quote_start(key.as_string()) : printable(rego::to_json(key))) + "]";
}

PlacePointer part_of(const PlacePointer& parent, const Value& key, bool is_key) {
  return std::make_shared<const Place>(
      Place{parent->root, parent, key, is_key ? key : parent->value[key], is_key});
}

Value key_at(const Value& collection, size_t position) {
  return collection.is(Type::kArray) ? Value::count(position) : collection.keys()[position];
}

InputIndex::InputIndex(const Value& input)
    : top_(std::make_shared<const Place>(
          Place{Place::Root::kInput, nullptr, Value::string("input"), input})) {
  add(top_);
}

void InputIndex::add(const PlacePointer& place) {
  if (const void* storage = storage_of(place->value)) by_storage_.emplace(storage, place);
  for (size_t i = 0; i < place->value.values().size(); ++i) {
    const Value key = key_at(place->value, i);
    if (key.is(Type::kString)) add(part_of(place, key, true));
    add(part_of(place, key));
  }
}

PlacePointer InputIndex::find(const Value& value) const {
  const auto found = by_storage_.find(storage_of(value));
  // The first part of a split string starts where the whole does.
  const bool is_whole =
      found != by_storage_.end() && found->second->value.weight() == value.weight();
  return is_whole ? found->second : nullptr;
}

}  // namespace verbatim::diagnosis
