#include <algorithm>

#include "base/utf8.h"
#include "policy/rego/builtins/builtins.h"
#include "policy/rego/operators.h"

namespace verbatim::rego {
namespace {

using Type = Value::Type;

std::vector<Value> copy_of(std::span<const Value> items) { return {items.begin(), items.end()}; }

// A string's length is in UTF-16 units: an emoji counts twice.
Value count(const Arguments& arguments, BuiltinContext& context) {
  if (arguments[0].is_collection()) return Value::count(arguments[0].values().size());
  if (!arguments[0].is(Type::kString)) return {};
  context.spend_on(arguments[0], 4);
  size_t units = 0;
  for (const char byte : arguments.text(0)) {
    if (!utf8::is_continuation(byte)) units += static_cast<unsigned char>(byte) >= 0xF0 ? 2 : 1;
  }
  return Value::count(units);
}

// Of equal items such as 1 and 1.0, the first is the least and the last the greatest.
template <bool kGreatest>
Value extreme(const Arguments& arguments, BuiltinContext&) {
  const std::span<const Value> items = arguments[0].values();
  if (items.empty()) return {};
  const auto [least, greatest] = std::minmax_element(items.begin(), items.end());
  return kGreatest ? *greatest : *least;
}

Value sort(const Arguments& arguments, BuiltinContext&) {
  std::vector<Value> items = copy_of(arguments[0].values());
  std::stable_sort(items.begin(), items.end());
  return Value::array(std::move(items));
}

Value concat(const Arguments& arguments, BuiltinContext&) {
  std::vector<Value> items = copy_of(arguments[0].values());
  items.insert(items.end(), arguments[1].values().begin(), arguments[1].values().end());
  return Value::array(std::move(items));
}

Value reverse(const Arguments& arguments, BuiltinContext&) {
  return Value::array({arguments[0].values().rbegin(), arguments[0].values().rend()});
}

Value slice(const Arguments& arguments, BuiltinContext&) {
  const std::span<const Value> items = arguments[0].values();
  const auto start = arguments.number(1).as_int64();
  const auto stop = arguments.number(2).as_int64();
  if (!start || !stop) return {};
  const int64_t end = std::clamp<int64_t>(*stop, 0, std::ssize(items));
  return Value::array({items.begin() + std::clamp<int64_t>(*start, 0, end), items.begin() + end});
}

template <Operator kOperator>
Value fold_sets(const Arguments& arguments, BuiltinContext& context) {
  std::optional<Value> result;
  for (const Value& set : arguments[0].values()) {
    if (!set.is(Type::kSet)) return {};
    result = result ? apply(kOperator, *result, set) : set;
    context.spend_on(*result);
  }
  return result ? *result : Value::set({});
}

Value get(const Arguments& arguments, BuiltinContext& context) {
  context.spend_on(arguments[1]);
  const Value* found = &arguments[0];
  for (const Value& key :
       arguments[1].is(Type::kArray) ? arguments[1].values() : std::span(&arguments[1], 1)) {
    found = &(*found)[key];
  }
  return found->is_defined() ? *found : arguments[2];
}

template <bool kKeepListed>
Value filter(const Arguments& arguments, BuiltinContext&) {
  const Value listed =
      arguments[1].is(Type::kArray) ? Value::set(copy_of(arguments[1].values())) : arguments[1];
  std::vector<Value::Member> members = arguments[0].members();
  std::erase_if(members, [&](const Value::Member& member) {
    return listed[member.first].is_defined() != kKeepListed;
  });
  return Value::object(std::move(members));
}

Value merge(const Value& older, const Value& newer) {
  if (!older.is(Type::kObject) || !newer.is(Type::kObject)) return newer;
  std::vector<Value::Member> members = older.members();
  for (const auto& [key, value] : newer.members())
    members.emplace_back(key, merge(older[key], value));
  return Value::object(std::move(members));
}

Value merge_all(const Arguments& arguments, BuiltinContext& context) {
  Value result = Value::object({});
  for (const Value& object : arguments[0].values()) {
    if (!object.is(Type::kObject)) return {};
    result = merge(result, object);
    context.spend_on(result);
  }
  return result;
}

bool includes(const Value& whole, const Value& part, BuiltinContext& context) {
  const std::span<const Value> items = whole.values();
  const std::span<const Value> wanted = part.values();
  if (whole.is(Type::kArray) && part.is(Type::kSet)) {
    return includes(Value::set(copy_of(items)), part, context);
  }
  if (!whole.is_collection() || whole.type() != part.type()) return whole == part;
  if (whole.is(Type::kArray)) {
    if (wanted.empty()) {
      throw CannotDecide("rego_agent_panics", "object.subset of an empty array aborts the agent");
    }
    context.budget.spend(items.size() * wanted.size());
    return std::search(items.begin(), items.end(), wanted.begin(), wanted.end()) != items.end();
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Value& found = whole[part.keys()[i]];
    if (!found.is_defined() || (whole.is(Type::kObject) && !includes(found, wanted[i], context))) {
      return false;
    }
  }
  return true;
}

Value subset(const Arguments& arguments, BuiltinContext& context) {
  return Value::boolean(includes(arguments[0], arguments[1], context));
}

constexpr Builtin kBuiltins[] = {
    {.name = "count", .parameters = "*", .run = count, .cost = Builtin::kFixedWork},
    {"array.concat", "aa", concat},
    {"array.reverse", "a", reverse},
    {"array.slice", "ann", slice},
    {"intersection", "t", fold_sets<Operator::kIntersection>},
    {"max", "l", extreme<true>},
    {"min", "l", extreme<false>},
    {"object.filter", "oc", filter<true>, Builtin::kByteByByte},
    {.name = "object.get", .parameters = "o**", .run = get, .cost = Builtin::kFixedWork},
    {"object.keys", "o",
     [](const Arguments& a, BuiltinContext&) { return Value::set(copy_of(a[0].keys())); }},
    {"object.remove", "oc", filter<false>, Builtin::kByteByByte},
    {.name = "object.subset", .parameters = "**", .run = subset, .may_abort = true},
    {"object.union", "oo", [](const Arguments& a, BuiltinContext&) { return merge(a[0], a[1]); },
     Builtin::kByteByByte},
    {"object.union_n", "a", merge_all},
    {"sort", "l", sort, Builtin::kByteByByte},
    {"union", "t", fold_sets<Operator::kUnion>},
};

}  // namespace

std::span<const Builtin> collection_builtins() { return kBuiltins; }

}  // namespace verbatim::rego
