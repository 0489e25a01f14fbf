// sprintf and format_int. regorus's sprintf is far from Go's: -5 under %d is "--5", and a verb
// that does not suit a string writes nothing.

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/escape.h"
#include "base/utf8.h"
#include "policy/rego/builtins/builtins.h"
#include "policy/rego/value_json.h"

namespace verbatim::rego {
namespace {

using Text = std::string_view;

constexpr size_t kMaxWidth = 1'000'000;

struct Verb {
  char lead = 0;  // The first character of the width: '0' pads with zeros, '.' gives decimals.
  size_t width = 0;
  char letter = 0;
};

[[noreturn]] void refuse_verb(Text verb) {
  throw CannotDecide("rego_sprintf",
                     "sprintf's " + quote("%" + std::string(verb)) + " is not supported");
}

// Reads what follows a percent sign. Empty at the end of the format.
std::optional<Verb> read_verb(Text& format) {
  Verb verb;
  if (format.find_first_of(".0123456789") == 0) {
    verb.lead = format[0];
    if (verb.lead == '.') format.remove_prefix(1);
    for (; format.find_first_of("0123456789") == 0; format.remove_prefix(1)) {
      verb.width = verb.width * 10 + static_cast<size_t>(format[0] - '0');
      if (verb.width > kMaxWidth) exceed_limit("this width in sprintf");
    }
  }
  if (format.empty()) return std::nullopt;
  const Text letter = format.substr(0, utf8::decode(format).size);
  if (letter.size() > 1 || letter == "+") refuse_verb(letter);
  verb.letter = letter[0];
  format.remove_prefix(1);
  return verb;
}

std::string padded(const Verb& verb, const std::string& text) {
  if (verb.lead == '.' || verb.width <= text.size()) return text;
  return std::string(verb.width - text.size(), verb.lead == '0' ? '0' : ' ') + text;
}

// Nothing, for a double too large to be exact.
std::string in_base(const Number& number, unsigned base) {
  const auto exact = number.as_exact();
  return exact ? format_integer(*exact, base) : "";
}

std::optional<std::string> format_number(const Verb& verb, const Number& number) {
  const bool fixed = verb.letter == 'f' || verb.letter == 'F';
  if (Text("eEgG").find(verb.letter) != Text::npos ||
      (fixed && verb.lead == '.' && number.is_floating())) {
    refuse_verb(fixed ? ".Nf" : Text(&verb.letter, 1));
  }
  if (fixed) return padded(verb, number.to_decimal());
  if (!number.is_whole()) return std::nullopt;

  const std::string sign = number < Number::integer(0) ? "-" : "";
  std::string text;
  switch (verb.letter) {
    case 'b':
      return sign + in_base(number, 2);
    case 'd':
      return sign + padded(verb, number.to_decimal());
    case 'o':
    case 'O':
      return sign + padded(verb, (verb.letter == 'o' ? "0O" : "0o") + in_base(number, 8));
    case 'x':
    case 'X':
      text = in_base(number, 16);
      for (char& digit : text) {
        if (verb.letter == 'X' && digit >= 'a') digit = static_cast<char>(digit - 'a' + 'A');
      }
      return sign + padded(verb, text);
    case 'c': {
      const int64_t code = number.as_int64().value_or(INT64_MAX);
      if (code > UINT32_MAX) refuse_big_number();
      if (code < 0 || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return std::nullopt;
      utf8::append(text, static_cast<char32_t>(code));
      return text;
    }
    default:
      return std::nullopt;
  }
}

std::optional<std::string> format_value(const Verb& verb, const Value& value) {
  if (verb.letter == 's' || verb.letter == 'v') return to_sprintf_text(value);
  if (value.is(Value::Type::kNumber)) return format_number(verb, value.as_number());
  if (Text("T#qp").find(verb.letter) != Text::npos) return std::nullopt;
  return "";
}

Value sprintf(const Arguments& arguments, BuiltinContext&) {
  std::span<const Value> values = arguments[1].values();
  std::string text;
  for (Text format = arguments.text(0); !format.empty();) {
    const bool is_verb = format[0] == '%' && !format.starts_with("%%");
    if (!is_verb) text += format[0];
    format.remove_prefix(format.starts_with("%%") ? 2 : 1);
    if (!is_verb) continue;

    const std::optional<Verb> verb = read_verb(format);
    const auto piece = verb && !values.empty() ? format_value(*verb, values[0]) : std::nullopt;
    if (!piece) return {};
    if (text.append(*piece).size() > kMaxValueBytes) exceed_limit("the size of a string");
    values = values.subspan(1);
  }
  return values.empty() ? Value::string(text) : Value();
}

Value format_int(const Arguments& arguments, BuiltinContext&) {
  const int64_t base = arguments.number(1).as_int64().value_or(0);
  if (base != 2 && base != 8 && base != 10 && base != 16) return {};
  const Number size = arguments.number(0).absolute().rounded(::floor);
  return Value::string(
      (arguments.number(0) < Number::integer(0) ? "-" : "") +
      (base == 10 ? size.to_decimal() : in_base(size, static_cast<unsigned>(base))));
}

constexpr Builtin kBuiltins[] = {
    {"format_int", "nn", format_int},
    {.name = "sprintf",
     .parameters = "sa",
     .run = sprintf,
     .cost = Builtin::kByteByByte,
     .may_abort = true},
};

}  // namespace

std::span<const Builtin> format_builtins() { return kBuiltins; }

}  // namespace verbatim::rego
