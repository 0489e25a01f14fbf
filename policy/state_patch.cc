#include "policy/state_patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/escape.h"
#include "policy/rego/value_json.h"

namespace verbatim::policy {
namespace {

using rego::Value;
using Type = Value::Type;
using Path = std::span<const std::string>;

// Each change copies the collections on its path, and sorts the keys again.
constexpr uint64_t kStepsPerMember = 32;

enum class Change { kAdd, kReplace, kRemove };

// RFC 6901.
std::vector<std::string> read_pointer(const Value& operation, std::string_view field) {
  const Value& pointer = operation[field];
  const auto refuse = [&] {
    throw BadInput("patch_syntax", fmt::format("\"{}\" is no JSON pointer: {}", field,
                                               quote_start(rego::to_print_text(pointer))));
  };
  if (!pointer.is(Type::kString)) refuse();
  std::vector<std::string> keys;
  for (std::string_view rest = pointer.as_string(); !rest.empty(); rest.remove_prefix(1)) {
    if (rest[0] == '/') {
      keys.emplace_back();
    } else if (!keys.empty() && rest[0] != '~') {
      keys.back() += rest[0];
    } else if (!keys.empty() && (rest.starts_with("~0") || rest.starts_with("~1"))) {
      rest.remove_prefix(1);
      keys.back() += rest[0] == '0' ? '~' : '/';
    } else {
      refuse();
    }
  }
  return keys;
}

[[noreturn]] void refuse_key(std::string_view key) {
  throw BadInput("patch_failed", "the state has no place for " + quote_start(key));
}

// A position below `limit`.
size_t position_of(const std::string& key, size_t limit) {
  size_t position = limit;
  std::from_chars(key.data(), key.data() + key.size(), position);
  if (position >= limit || std::to_string(position) != key) refuse_key(key);
  return position;
}

const Value& find(const Value& document, Path path) {
  const Value* found = &document;
  for (const std::string& key : path) {
    found = found->is(Type::kArray) ? &found->values()[position_of(key, found->values().size())]
                                    : &(*found)[key];
    if (!found->is_defined()) refuse_key(key);
  }
  return *found;
}

Value changed(const Value& document, Path path, Change change, const Value& value,
              rego::Budget& budget) {
  if (path.empty()) {
    if (change == Change::kRemove) refuse_key("");
    return value;
  }
  budget.spend(kStepsPerMember * (1 + document.values().size()));
  const std::string& key = path[0];
  const bool adds_here = path.size() == 1 && change == Change::kAdd;
  const bool removes_here = path.size() == 1 && change == Change::kRemove;
  const Value* old = adds_here ? nullptr : &find(document, path.first(1));
  const Value part =
      adds_here || removes_here ? value : changed(*old, path.subspan(1), change, value, budget);

  if (document.is(Type::kObject)) {
    std::vector<Value::Member> members = document.members();
    std::erase_if(members, [&](const Value::Member& m) { return m.first.as_string() == key; });
    if (!removes_here) members.emplace_back(Value::string(key), part);
    return Value::object(std::move(members));
  }
  if (!document.is(Type::kArray)) refuse_key(key);
  std::vector<Value> items(document.values().begin(), document.values().end());
  auto place = key == "-"
                   ? items.end()
                   : items.begin() + static_cast<ptrdiff_t>(position_of(key, items.size() + 1));
  if (!adds_here) place = items.erase(place);
  if (!removes_here) items.insert(place, part);
  return Value::array(std::move(items));
}

}  // namespace

StatePatch::StatePatch(const Value& operations) {
  if (!operations.is(Type::kArray)) throw BadInput("patch_syntax", "\"ops\" is not an array");
  for (const Value& entry : operations.values()) {
    if (entry.is(Type::kArray)) {
      throw CannotDecide("patch_unsupported", "an operation written as an array is not supported");
    }
    Operation operation{.name = rego::to_print_text(entry["op"]), .value = entry["value"]};
    const std::string& name = operation.name;
    const bool takes_value = name == "add" || name == "replace" || name == "test";
    const bool takes_from = name == "move" || name == "copy";
    if (takes_value ? !operation.value.is_defined() : !takes_from && name != "remove") {
      throw BadInput("patch_syntax", "not a patch operation: " + quote_start(rego::to_json(entry)));
    }
    operation.path = read_pointer(entry, "path");
    if (takes_from) operation.from = read_pointer(entry, "from");
    operations_.push_back(std::move(operation));
  }
}

Value StatePatch::apply(const Operation& operation, const Value& document, rego::Budget& budget) {
  const auto& [name, path, from, value] = operation;
  if (name == "add") return changed(document, path, Change::kAdd, value, budget);
  if (name == "replace") return changed(document, path, Change::kReplace, value, budget);
  if (name == "remove") return changed(document, path, Change::kRemove, {}, budget);
  if (name == "copy") return changed(document, path, Change::kAdd, find(document, from), budget);
  if (name == "move") {
    if (from.size() < path.size() && std::equal(from.begin(), from.end(), path.begin())) {
      throw BadInput("patch_failed", "a value cannot move into itself");
    }
    return changed(changed(document, from, Change::kRemove, {}, budget), path, Change::kAdd,
                   find(document, from), budget);
  }
  if (rego::to_json(find(document, path)) != rego::to_json(value)) {
    throw BadInput("patch_failed", "the state does not pass a \"test\" operation");
  }
  return document;
}

Value StatePatch::applied_to(Value document) const {
  rego::Budget budget(rego::kMaxEvaluationSteps, "the work of this change of state");
  for (const Operation& operation : operations_) document = apply(operation, document, budget);
  return document;
}

}  // namespace verbatim::policy
