#include "base/json.h"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/json_events.h"
#include "base/utf8.h"

namespace verbatim {
namespace {

class Builder final : public JsonHandler {
 public:
  Json result;

  void on_null() override { add({}); }
  void on_boolean(bool value) override { add(value); }
  void on_unsigned(uint64_t value) override { add(value); }
  void on_negative(int64_t value) override { add(value); }
  void on_decimal(std::string_view text) override { add(Json::Number{std::string(text)}); }
  void on_string(std::string_view value) override { add(value); }
  void on_array() override { open_.emplace_back(); }
  void on_object() override { open_.emplace_back().is_object = true; }
  void on_key(std::string_view key) override {
    if (!open_.back().keys.emplace(key).second) {
      throw BadInput("json_duplicate_key", "the key " + quote_start(key) + " appears twice");
    }
    open_.back().members.emplace_back(key, Json());
  }
  void on_end() override {
    Open closed = std::move(open_.back());
    open_.pop_back();
    add(closed.is_object ? Json(std::move(closed.members)) : Json(std::move(closed.items)));
  }

 private:
  struct Open {
    bool is_object = false;
    Json::Array items;
    Json::Object members;
    std::set<std::string> keys;
  };

  void add(Json value) {
    if (open_.empty()) {
      result = std::move(value);
    } else if (open_.back().is_object) {
      open_.back().members.back().second = std::move(value);
    } else {
      open_.back().items.push_back(std::move(value));
    }
  }

  std::vector<Open> open_;
};

void dump_string(std::string_view bytes, std::string& text) {
  text += '"';
  while (!bytes.empty()) {
    const utf8::Character character = utf8::decode(bytes);
    const uint32_t code = character.code;
    if (const size_t named = std::string_view("\"\\\t\n\r").find(bytes.front());
        named != bytes.npos) {
      text += {'\\', "\"\\tnr"[named]};
    } else if (!is_invisible(code)) {
      utf8::append(text, code);
    } else if (code < 0x10000) {
      text += fmt::format("\\u{:04x}", code);
    } else {
      text += fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    }
    bytes.remove_prefix(character.size);
  }
  text += '"';
}

}  // namespace

Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::parse(std::string_view text) {
  Builder builder;
  read_json(text, builder);
  return std::move(builder.result);
}

std::string Json::dump() const {
  std::string text;
  dump_to(text);
  return text;
}

void Json::dump_to(std::string& text) const {
  if (is_null()) {
    text += "null";
  } else if (const auto* truth = std::get_if<bool>(&value_)) {
    text += *truth ? "true" : "false";
  } else if (const auto* number = std::get_if<Number>(&value_)) {
    text += number->text;
  } else if (is_string()) {
    dump_string(string(), text);
  } else if (is_array()) {
    text += '[';
    for (const Json& item : array()) {
      if (&item != array().data()) text += ',';
      item.dump_to(text);
    }
    text += ']';
  } else {
    text += '{';
    for (const auto& member : object()) {
      if (&member != object().data()) text += ',';
      dump_string(member.first, text);
      text += ':';
      member.second.dump_to(text);
    }
    text += '}';
  }
}

template <typename Type>
const Type& Json::as(std::string_view expected) const {
  if (const auto* value = std::get_if<Type>(&value_)) return *value;
  throw BadInput("json_type", fmt::format("expected {}, found {}", expected, quote_start(dump())));
}

bool Json::boolean() const { return as<bool>("true or false"); }
const std::string& Json::string() const { return as<std::string>("a string"); }
const Json::Array& Json::array() const { return as<Array>("an array"); }
const Json::Object& Json::object() const { return as<Object>("an object"); }

uint64_t Json::unsigned_integer() const {
  const std::string& text = as<Number>("a number").text;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw BadInput("json_type", "expected a whole number from 0 up, found " + quote_start(text));
  }
  return value;
}

const Json* Json::find(std::string_view key) const {
  for (const auto& [name, value] : object()) {
    if (name == key) return &value;
  }
  return nullptr;
}

const Json& Json::at(std::string_view key) const {
  if (const Json* value = find(key)) return *value;
  throw BadInput("json_missing_key", "the key " + quote(key) + " is missing");
}

}  // namespace verbatim
