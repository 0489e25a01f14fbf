#include "policy/rego/value_json.h"

#include <fmt/core.h>

#include <iterator>

#include "base/error.h"
#include "base/escape.h"
#include "base/json_events.h"
#include "policy/rego/limits.h"

namespace verbatim::rego {
namespace {

using Type = Value::Type;

class Builder final : public JsonHandler {
 public:
  Value result() { return std::move(pending_.back()); }

  void on_null() override { pending_.push_back(Value::null()); }
  void on_boolean(bool value) override { pending_.push_back(Value::boolean(value)); }
  void on_unsigned(uint64_t value) override {
    pending_.push_back(Value::number(Number::integer(value)));
  }
  void on_negative(int64_t value) override { pending_.push_back(Value::integer(value)); }
  void on_decimal(std::string_view text) override {
    const std::optional<Number> number = Number::from_json(text);
    if (!number) throw BadInput("json_syntax", "not JSON: the number is out of range");
    pending_.push_back(Value::number(*number));
  }
  void on_string(std::string_view value) override { pending_.push_back(Value::string(value)); }
  void on_key(std::string_view key) override { on_string(key); }
  void on_array() override { open_.push_back({pending_.size(), false}); }
  void on_object() override { open_.push_back({pending_.size(), true}); }

  void on_end() override {
    const Open closed = open_.back();
    open_.pop_back();
    const std::span<Value> parts = std::span(pending_).subspan(closed.start);
    Value value =
        closed.is_object
            ? make_object(parts)
            : Value::array({std::move_iterator(parts.begin()), std::move_iterator(parts.end())});
    pending_.resize(closed.start);
    pending_.push_back(std::move(value));
  }

 private:
  struct Open {
    size_t start;
    bool is_object;
  };

  static Value make_object(std::span<Value> parts) {
    if (!parts.empty() && parts[0].as_string() == "$serde_json::private::Number" &&
        parts[1].is(Type::kString)) {
      return make_disguised_number(parts);
    }
    std::vector<Value::Member> members;
    members.reserve(parts.size() / 2);
    for (size_t i = 0; i < parts.size(); i += 2) {
      members.emplace_back(std::move(parts[i]), std::move(parts[i + 1]));
    }
    return Value::object(std::move(members));
  }

  static Value make_disguised_number(std::span<const Value> parts) {
    if (parts.size() > 2) {
      throw BadInput("json_syntax",
                     "the agent takes no key after \"$serde_json::private::Number\"");
    }
    const std::string_view text = parts[1].as_string();
    if (!is_json_number(text)) {
      throw CannotDecide(
          "rego_serde_number",
          quote_start(text) + " as a \"$serde_json::private::Number\" is not supported");
    }
    return Value::number(Number::from_literal(text));
  }

  std::vector<Value> pending_;  // The parts of all open collections, keys and values in turn.
  std::vector<Open> open_;
};

enum class Style { kJson, kPrint, kSprintf };

void write_string(std::string_view bytes, std::string& text) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t";
  text += '"';
  for (const char byte : bytes) {
    if (static_cast<unsigned char>(byte) >= 0x20 && byte != '"' && byte != '\\') {
      text += byte;
    } else if (const size_t named = kNamed.find(byte); named != kNamed.npos) {
      text += {'\\', "\"\\bfnrt"[named]};
    } else {
      text += fmt::format("\\u{:04x}", static_cast<int>(byte));
    }
  }
  text += '"';
}

void write(const Value& value, Style style, std::string& text) {
  // A key inside a key is escaped again at each level, so text can outgrow its value.
  if (text.size() > kMaxValueBytes) exceed_limit("the size of a value's text");
  if (value.is(Type::kNull)) {
    text += "null";
  } else if (value.is(Type::kBoolean)) {
    text += value.is_truthy() ? "true" : "false";
  } else if (value.is(Type::kNumber)) {
    text += style == Style::kSprintf ? value.as_number().to_decimal() : value.as_number().to_json();
  } else if (value.is(Type::kString)) {
    write_string(value.as_string(), text);
  } else if (!value.is_defined()) {
    text += "<undefined>";
  } else {
    const bool json = style == Style::kJson;
    const bool brackets = value.is(Type::kArray) || (json && value.is(Type::kSet));
    text += brackets ? '[' : '{';
    for (size_t i = 0; i < value.values().size(); ++i) {
      if (i > 0) text += json ? "," : ", ";
      if (value.is(Type::kObject)) {
        const Value& key = value.keys()[i];
        json && !key.is(Type::kString) ? write_string(to_json(key), text) : write(key, style, text);
        text += json ? ":" : ": ";
      }
      write(value.values()[i], style, text);
    }
    text += brackets ? ']' : '}';
  }
}

std::string to_text(const Value& value, Style style) {
  if (style != Style::kJson && value.is(Type::kString)) return std::string(value.as_string());
  std::string text;
  write(value, style, text);
  return text;
}

}  // namespace

Value parse_json(std::string_view text) {
  Builder builder;
  read_json(text, builder);
  return builder.result();
}

Value parse_json_at(std::string_view text, size_t& offset) {
  Builder builder;
  offset = read_json_at(text, offset, builder);
  return builder.result();
}

std::string to_json(const Value& value) { return to_text(value, Style::kJson); }
std::string to_print_text(const Value& value) { return to_text(value, Style::kPrint); }
std::string to_sprintf_text(const Value& value) { return to_text(value, Style::kSprintf); }

}  // namespace verbatim::rego
