#include <optional>

#include "base/base64.h"
#include "base/utf8.h"
#include "policy/rego/builtins/builtins.h"
#include "policy/rego/value_json.h"

namespace verbatim::rego {
namespace {

using Text = std::string_view;
using Type = Value::Type;

constexpr uint64_t kStepsPerRefusal = 500;

// regorus's decoder lets padding end any group of four, as in two encodings joined together.
std::optional<std::string> decode_groups(Text text, Base64Alphabet alphabet,
                                         BuiltinContext& context) {
  if (text.size() % 4 != 0) return std::nullopt;
  std::string bytes;
  try {
    while (!text.empty()) {
      const size_t end = std::min(text.find('='), text.size() - 1) / 4 * 4 + 4;
      bytes += from_base64(text.substr(0, end), alphabet);
      text.remove_prefix(end);
    }
  } catch (const BadInput&) {
    context.budget.spend(kStepsPerRefusal);
    return std::nullopt;
  }
  return bytes;
}

template <Base64Alphabet kAlphabet>
Value decode(const Arguments& arguments, BuiltinContext& context) {
  std::string text(arguments.text(0));
  if (kAlphabet == Base64Alphabet::kUrlSafe && text.find('=') == text.npos) {
    text.append((4 - text.size() % 4) % 4, '=');
  }
  const std::optional<std::string> bytes = decode_groups(text, kAlphabet, context);
  return bytes ? Value::string(utf8::replace_invalid(*bytes)) : Value();
}

template <Base64Alphabet kAlphabet, bool kPadded = true>
Value encode(const Arguments& arguments, BuiltinContext&) {
  const std::string text = to_base64(arguments.text(0), kAlphabet);
  return Value::string(kPadded ? text : text.substr(0, text.find('=')));
}

Value unmarshal(const Arguments& arguments, BuiltinContext& context) {
  try {
    return parse_json(arguments.text(0));
  } catch (const BadInput&) {
    context.budget.spend(kStepsPerRefusal);
    return {};
  }
}

// A string is read as JSON, so " 1" is a number and "+1" is not.
Value to_number(const Arguments& arguments, BuiltinContext& context) {
  const Value& value = arguments[0];
  if (value.is(Type::kNull)) return Value::integer(0);
  if (value.is(Type::kBoolean)) return Value::integer(value.is_truthy() ? 1 : 0);
  Value parsed = value.is(Type::kString) ? unmarshal(arguments, context) : value;
  return parsed.is(Type::kNumber) ? parsed : Value();
}

template <Builtin::Function kDecode>
Value is_valid(const Arguments& arguments, BuiltinContext& context) {
  return Value::boolean(kDecode(arguments, context).is_defined());
}

constexpr Builtin kBuiltins[] = {
    {"base64.decode", "s", decode<Base64Alphabet::kStandard>, Builtin::kByteByByte},
    {"base64.encode", "s", encode<Base64Alphabet::kStandard>, Builtin::kByteByByte},
    {"base64.is_valid", "s", is_valid<decode<Base64Alphabet::kStandard>>, Builtin::kByteByByte},
    {"base64url.decode", "s", decode<Base64Alphabet::kUrlSafe>, Builtin::kByteByByte},
    {"base64url.encode", "s", encode<Base64Alphabet::kUrlSafe>, Builtin::kByteByByte},
    {"base64url.encode_no_pad", "s", encode<Base64Alphabet::kUrlSafe, false>, Builtin::kByteByByte},
    {"json.is_valid", "s", is_valid<unmarshal>, Builtin::kByteByByte},
    {"json.marshal", "*",
     [](const Arguments& a, BuiltinContext&) { return Value::string(to_json(a[0])); },
     Builtin::kByteByByte},
    {"json.unmarshal", "s", unmarshal, Builtin::kByteByByte},
    {"to_number", "*", to_number, Builtin::kByteByByte},
};

}  // namespace

std::span<const Builtin> encoding_builtins() { return kBuiltins; }

}  // namespace verbatim::rego
