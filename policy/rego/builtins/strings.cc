// Positions and lengths count characters here, as Rust's `chars` does.

#include <fmt/format.h>
#include <string.h>

#include <algorithm>

#include "base/utf8.h"
#include "policy/regex/letter_case.h"
#include "policy/rego/builtins/builtins.h"

namespace verbatim::rego {
namespace {

using Text = std::string_view;
using Type = Value::Type;

// memmem takes linear time, which string_view::find does not. It is slow to start, though, and the
// first byte of a placeholder is rare.
size_t find(Text text, Text part, size_t from = 0) {
  for (int tries = 0; tries < 8 && !part.empty(); ++tries, ++from) {
    from = text.find(part[0], from);
    if (from == Text::npos || text.substr(from).starts_with(part)) return from;
  }
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? Text::npos
                          : static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

Text first_character(Text text) { return text.substr(0, utf8::decode(text).size); }

Text last_character(Text text) {
  size_t start = text.size() - 1;
  while (utf8::is_continuation(text[start])) --start;
  return text.substr(start);
}

// The bytes that the first `characters` take.
size_t size_of(Text text, uint64_t characters) {
  size_t size = 0;
  for (; characters > 0 && size < text.size(); --characters) {
    ++size;
    while (size < text.size() && utf8::is_continuation(text[size])) ++size;
  }
  return size;
}

size_t count_characters(Text text) {
  return text.size() -
         static_cast<size_t>(std::count_if(text.begin(), text.end(), utf8::is_continuation));
}

bool all_strings(std::span<const Value> values) {
  return std::all_of(values.begin(), values.end(),
                     [](const Value& v) { return v.is(Type::kString); });
}

template <typename Buffer>
void append(Buffer& text, Text more) {
  if (text.size() + more.size() > kMaxValueBytes) exceed_limit("the size of a string");
  text.append(more);
}

Value concat(const Arguments& arguments, BuiltinContext&) {
  const std::span<const Value> items = arguments[1].values();
  if (!all_strings(items)) return {};
  std::string text;
  for (const Value& item : items) {
    if (&item != items.data()) append(text, arguments.text(0));
    append(text, item.as_string());
  }
  return Value::string(text);
}

// An empty `old` is found before each character and at the end.
Value replaced(const Value& subject, Text old, Text replacement, BuiltinContext& context) {
  Text rest = subject.as_string();
  size_t at = find(rest, old);
  if (at == Text::npos) return subject;
  fmt::memory_buffer text;  // Short text needs no allocation.
  for (; at != Text::npos; at = find(rest, old)) {
    context.budget.spend(4);
    append(text, rest.substr(0, at));
    append(text, replacement);
    rest.remove_prefix(at + old.size());
    if (!old.empty()) continue;
    if (rest.empty()) break;
    text.append(first_character(rest));
    rest.remove_prefix(first_character(rest).size());
  }
  text.append(rest);
  return Value::string({text.data(), text.size()});
}

Value replace_n(const Arguments& arguments, BuiltinContext& context) {
  if (!all_strings(arguments[0].keys()) || !all_strings(arguments[0].values())) return {};
  Value text = arguments[1];
  for (const auto& [old, replacement] : arguments[0].members()) {
    context.spend_on(text);
    text = replaced(text, old.as_string(), replacement.as_string(), context);
  }
  return text;
}

Value split(const Arguments& arguments, BuiltinContext&) {
  const Text separator = arguments.text(1);
  std::vector<Value> parts;
  parts.reserve(4);
  for (Text rest = arguments.text(0); !separator.empty() || !rest.empty();) {
    if (parts.size() > kMaxValueBytes / sizeof(Value)) exceed_limit("the size of a value");
    const size_t at = separator.empty() ? first_character(rest).size() : find(rest, separator);
    parts.push_back(arguments[0].substring(rest.substr(0, at)));
    if (at == Text::npos) break;
    rest.remove_prefix(at + separator.size());
  }
  return Value::array(std::move(parts));
}

// The positions of the first `limit` occurrences, which may overlap. None starts at the very end.
std::vector<Value> positions(const Arguments& arguments, size_t limit, BuiltinContext& context) {
  const Text text = arguments.text(0);
  std::vector<Value> found;
  size_t characters = 0;
  for (size_t from = 0; found.size() < limit;) {
    const size_t at = find(text, arguments.text(1), from);
    if (at >= text.size()) break;
    context.budget.spend(kStepsPerKeptValue + arguments.text(1).size());
    characters += count_characters(text.substr(from, at - from));
    found.push_back(Value::count(characters++));
    from = at + first_character(text.substr(at)).size();
  }
  return found;
}

Value indexof(const Arguments& arguments, BuiltinContext& context) {
  const std::vector<Value> found = positions(arguments, 1, context);
  return found.empty() ? Value::integer(-1) : found[0];
}

Value count_occurrences(const Arguments& arguments, BuiltinContext& context) {
  if (arguments.text(1).empty()) {
    throw CannotDecide("rego_agent_panics", "strings.count of an empty string aborts the agent");
  }
  return Value::count(positions(arguments, SIZE_MAX, context).size());
}

Value substring(const Arguments& arguments, BuiltinContext&) {
  const auto offset = arguments.number(1).as_int64();
  const auto length = arguments.number(2).as_int64();
  if (offset && *offset < 0) return {};
  if (!offset || !length) return Value::string("");
  const Text rest =
      arguments.text(0).substr(size_of(arguments.text(0), static_cast<uint64_t>(*offset)));
  return arguments[0].substring(
      *length < 0 ? rest : rest.substr(0, size_of(rest, static_cast<uint64_t>(*length))));
}

template <bool kLeft, bool kRight>
Value trim(const Arguments& arguments, BuiltinContext& context) {
  Text text = arguments.text(0);
  const auto is_cut = [&](Text character) {
    context.spend_on(arguments[1]);
    return find(arguments.text(1), character) != Text::npos;
  };
  while (kLeft && !text.empty() && is_cut(first_character(text))) {
    text.remove_prefix(first_character(text).size());
  }
  while (kRight && !text.empty() && is_cut(last_character(text))) {
    text.remove_suffix(last_character(text).size());
  }
  return arguments[0].substring(text);
}

template <bool kAtStart>
bool has_affix(Text text, Text affix) {
  return kAtStart ? text.starts_with(affix) : text.ends_with(affix);
}

template <bool kAtStart>
Value test_affix(const Arguments& arguments, BuiltinContext&) {
  return Value::boolean(has_affix<kAtStart>(arguments.text(0), arguments.text(1)));
}

template <bool kAtStart>
Value trim_affix(const Arguments& arguments, BuiltinContext&) {
  const Text text = arguments.text(0);
  const size_t cut = has_affix<kAtStart>(text, arguments.text(1)) ? arguments.text(1).size() : 0;
  return arguments[0].substring(text.substr(kAtStart ? cut : 0, text.size() - cut));
}

template <bool kAtStart>
Value any_affix(const Arguments& arguments, BuiltinContext& context) {
  const auto items_of = [](const Value& value) {
    return value.is(Type::kArray) || value.is(Type::kSet) ? value.values() : std::span(&value, 1);
  };
  if (!all_strings(items_of(arguments[0])) || !all_strings(items_of(arguments[1]))) return {};
  for (const Value& text : items_of(arguments[0])) {
    context.spend_on(arguments[1]);
    for (const Value& affix : items_of(arguments[1])) {
      if (has_affix<kAtStart>(text.as_string(), affix.as_string())) return Value::boolean(true);
    }
  }
  return Value::boolean(false);
}

Value reverse(const Arguments& arguments, BuiltinContext&) {
  std::string text;
  for (Text rest = arguments.text(0); !rest.empty();
       rest.remove_suffix(last_character(rest).size())) {
    text += last_character(rest);
  }
  return Value::string(text);
}

constexpr Builtin kBuiltins[] = {
    {"concat", "sl", concat},
    {"contains", "ss",
     [](const Arguments& a, BuiltinContext&) {
       return Value::boolean(find(a.text(0), a.text(1)) != Text::npos);
     }},
    {"endswith", "ss", test_affix<false>},
    {"indexof", "ss", indexof},
    {"indexof_n", "ss",
     [](const Arguments& a, BuiltinContext& context) {
       return Value::array(positions(a, SIZE_MAX, context));
     }},
    {"lower", "s",
     [](const Arguments& a, BuiltinContext&) {
       return Value::string(regex::to_lowercase(a.text(0)));
     },
     Builtin::kByteByByte},
    {"replace", "sss",
     [](const Arguments& a, BuiltinContext& context) {
       return replaced(a[0], a.text(1), a.text(2), context);
     }},
    {"split", "ss", split},
    {"startswith", "ss", test_affix<true>},
    {"strings.any_prefix_match", "**", any_affix<true>},
    {"strings.any_suffix_match", "**", any_affix<false>},
    {.name = "strings.count", .parameters = "ss", .run = count_occurrences, .may_abort = true},
    {"strings.replace_n", "os", replace_n},
    {"strings.reverse", "s", reverse, Builtin::kByteByByte},
    {"substring", "snn", substring, Builtin::kByteByByte},
    {"trim", "ss", trim<true, true>},
    {"trim_left", "ss", trim<true, false>},
    {"trim_prefix", "ss", trim_affix<true>},
    {"trim_right", "ss", trim<false, true>},
    {"trim_space", "s",
     [](const Arguments& a, BuiltinContext&) { return a[0].substring(utf8::trim(a.text(0))); },
     Builtin::kByteByByte},
    {"trim_suffix", "ss", trim_affix<false>},
    {"upper", "s",
     [](const Arguments& a, BuiltinContext&) {
       return Value::string(regex::to_uppercase(a.text(0)));
     },
     Builtin::kByteByByte},
};

}  // namespace

std::span<const Builtin> string_builtins() { return kBuiltins; }

}  // namespace verbatim::rego
