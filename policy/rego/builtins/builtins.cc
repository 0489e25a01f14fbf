#include "policy/rego/builtins/builtins.h"

#include <unordered_map>

namespace verbatim::rego {
namespace {

using Type = Value::Type;

template <Type kType>
Value has_type(const Arguments& arguments, BuiltinContext&) {
  return Value::boolean(arguments[0].is(kType));
}

Value type_name(const Arguments& arguments, BuiltinContext&) {
  const std::string_view phrase = describe(arguments[0].type());
  return Value::string(phrase.substr(phrase.find(' ') + 1));  // Without its article.
}

constexpr Builtin kGeneral[] = {
    {"is_array", "*", has_type<Type::kArray>, Builtin::kFixedWork},
    {"is_boolean", "*", has_type<Type::kBoolean>, Builtin::kFixedWork},
    {"is_null", "*", has_type<Type::kNull>, Builtin::kFixedWork},
    {"is_number", "*", has_type<Type::kNumber>, Builtin::kFixedWork},
    {"is_object", "*", has_type<Type::kObject>, Builtin::kFixedWork},
    {"is_set", "*", has_type<Type::kSet>, Builtin::kFixedWork},
    {"is_string", "*", has_type<Type::kString>, Builtin::kFixedWork},
    {"type_name", "*", type_name, Builtin::kFixedWork},
    // With tracing off, as in the agent, this is its argument.
    {"trace", "s", [](const Arguments& arguments, BuiltinContext&) { return arguments[0]; }},

    {"__builtin_sets.intersection", "tt", nullptr},
    {"__builtin_sets.union", "tt", nullptr},
    {"json.filter", "ol", nullptr},
    {"json.marshal_with_options", "*o", nullptr},
    {"json.remove", "ol", nullptr},
    {"numbers.range_step", "nnn", nullptr},
    {"rand.intn", "sn", nullptr},
    {"regex.replace", "sss", nullptr},
    {"regex.template_match", "ssss", nullptr},
    {"units.parse", "*", nullptr},
    {"units.parse_bytes", "*", nullptr},
};

}  // namespace

const Builtin* find_builtin(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Builtin*> all;
    for (const std::span<const Builtin> table :
         {string_builtins(), collection_builtins(), pattern_builtins(), number_builtins(),
          encoding_builtins(), format_builtins(), std::span<const Builtin>(kGeneral)}) {
      for (const Builtin& builtin : table) all.emplace(builtin.name, &builtin);
    }
    return all;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

}  // namespace verbatim::rego
