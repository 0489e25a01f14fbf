#include "policy/rego/value.h"

#include <algorithm>
#include <array>

#include "policy/rego/limits.h"

namespace verbatim::rego {

constinit const Value kUndefined;

struct Value::Collection {
  std::vector<Value> items;
  uint64_t weight = sizeof(Value);
  uint32_t depth = 1;
};

std::string_view describe(Value::Type type) {
  constexpr std::array kNames = {"null",     "a boolean", "a number",  "a string",
                                 "an array", "a set",     "an object", "undefined"};
  return kNames.at(static_cast<size_t>(type));
}

Value Value::number(const Number& value) {
  if (const auto small = value.as_int64(); small && !value.is_floating()) return integer(*small);
  Value boxed = integer(0);
  boxed.owner_ = std::make_shared<Number>(value);
  return boxed;
}

Number Value::as_number() const {
  return owner_ ? *static_cast<const Number*>(owner_.get()) : Number::integer(data_.integer);
}

Value Value::string(std::string_view text) {
  if (text.size() > kMaxValueBytes) exceed_limit("the size of a string");
  auto copy = std::make_shared_for_overwrite<char[]>(text.size());
  text.copy(copy.get(), text.size());
  Value value(Type::kString, 0);
  value.size_ = static_cast<uint32_t>(text.size());
  value.data_.text = copy.get();
  value.owner_ = std::move(copy);
  return value;
}

Value Value::substring(std::string_view part) const {
  Value value = *this;
  value.size_ = static_cast<uint32_t>(part.size());
  if (!part.empty()) value.data_.text = part.data();
  return value;
}

// Sharing lets a few lines of policy double a value again and again. Bounding its weight bounds
// every later walk over it.
Value Value::collection(Type type, std::vector<Value> items) {
  auto storage = std::make_shared<Collection>();
  for (const Value& item : items) {
    storage->weight += item.weight();
    if (item.is_collection()) storage->depth = std::max(storage->depth, item.storage().depth + 1);
  }
  if (storage->weight > kMaxValueBytes) exceed_limit("the size of a value");
  if (storage->depth > kMaxValueDepth) exceed_limit("the depth of a value");
  storage->items = std::move(items);

  Value value(type, 0);
  value.size_ = static_cast<uint32_t>(storage->items.size() / (type == Type::kObject ? 2 : 1));
  value.data_.items = storage->items.data();
  value.owner_ = std::move(storage);
  return value;
}

const Value::Collection& Value::storage() const {
  return *static_cast<const Collection*>(owner_.get());
}

uint64_t Value::collection_weight() const { return storage().weight; }

Value Value::array(std::vector<Value> items) { return collection(Type::kArray, std::move(items)); }

Value Value::set(std::vector<Value> items) {
  std::stable_sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return collection(Type::kSet, std::move(items));
}

Value Value::object(std::vector<Member> members) {
  // Sorting pointers is cheaper than moving members, and their addresses keep the sort stable.
  std::vector<Member*> order(members.size());
  for (size_t i = 0; i < members.size(); ++i) order[i] = &members[i];
  std::sort(order.begin(), order.end(), [](const Member* left, const Member* right) {
    const auto keys = left->first <=> right->first;
    return std::is_neq(keys) ? std::is_lt(keys) : left < right;
  });

  size_t kept = 0;
  for (Member* member : order) {
    if (kept > 0 && order[kept - 1]->first == member->first) {
      order[kept - 1]->second = std::move(member->second);
    } else {
      order[kept++] = member;
    }
  }
  std::vector<Value> items;
  items.reserve(2 * kept);
  for (size_t i = 0; i < kept; ++i) items.push_back(std::move(order[i]->first));
  for (size_t i = 0; i < kept; ++i) items.push_back(std::move(order[i]->second));
  return collection(Type::kObject, std::move(items));
}

std::vector<Value::Member> Value::members() const {
  std::vector<Member> result;
  result.reserve(keys().size());
  for (size_t i = 0; i < keys().size(); ++i) result.emplace_back(keys()[i], values()[i]);
  return result;
}

const Value& Value::operator[](const Value& key) const {
  if (key.is(Type::kString)) return (*this)[key.as_string()];
  if (is(Type::kArray) && key.is(Type::kNumber)) {
    const auto index = key.as_number().as_int64();
    return index && *index >= 0 && *index < size_ ? data_.items[*index] : kUndefined;
  }
  const Items all = keys();
  const auto found = std::lower_bound(all.begin(), all.end(), key);
  if (found == all.end() || *found != key) return kUndefined;
  return values()[static_cast<size_t>(found - all.begin())];
}

const Value& Value::operator[](std::string_view key) const {
  const Items all = keys();
  // Most keys of a small object differ in length, which is quicker to see than their order.
  constexpr size_t kSmall = 32;
  if (all.size() <= kSmall) {
    for (const Value& probe : all) {
      if (probe.size_ == key.size() && probe.is(Type::kString) &&
          (key.empty() || probe.data_.text[0] == key[0]) && probe.as_string() == key) {
        return is(Type::kObject) ? (&probe)[size_] : probe;
      }
    }
    return kUndefined;
  }
  for (size_t low = 0, high = all.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    const Value& probe = all[middle];
    const auto order =
        probe.is(Type::kString) ? probe.as_string() <=> key : probe.type_ <=> Type::kString;
    if (std::is_eq(order)) return values()[middle];
    if (std::is_lt(order)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return kUndefined;
}

std::weak_ordering operator<=>(const Value& left, const Value& right) {
  using Type = Value::Type;
  if (left.type_ != right.type_) return left.type_ <=> right.type_;
  if (left.is(Type::kString)) return left.as_string() <=> right.as_string();
  if (!left.is_collection()) {
    if (left.owner_ || right.owner_) return left.as_number() <=> right.as_number();
    return left.data_.integer <=> right.data_.integer;
  }
  if (left.owner_ == right.owner_) return std::weak_ordering::equivalent;
  for (size_t i = 0; i < std::min(left.size_, right.size_); ++i) {
    if (left.is(Type::kObject)) {
      if (const auto order = left.keys()[i] <=> right.keys()[i]; std::is_neq(order)) {
        return order;
      }
    }
    if (const auto order = left.values()[i] <=> right.values()[i]; std::is_neq(order)) {
      return order;
    }
  }
  return left.size_ <=> right.size_;
}

}  // namespace verbatim::rego
