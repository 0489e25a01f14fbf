#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "policy/rego/value.h"

namespace verbatim::diagnosis {

struct Place;
using PlacePointer = std::shared_ptr<const Place>;

// A part of the input, of a rule's value, or of `data`.
struct Place {
  enum class Root { kInput, kRule, kData };

  Root root;
  PlacePointer parent;
  rego::Value key;      // In the parent. At the top, a name such as "policy_data".
  rego::Value value;    // Undefined if there is no such part.
  bool is_key = false;  // The key itself is meant, not its value.

  bool is_input() const { return root == Root::kInput; }
  // From the top's name down.
  std::vector<rego::Value> keys() const;
  // `OCI.Process.Env[5]` in the input, and else such as `policy_data.containers[1]`. Escaped.
  std::string text() const;
};

PlacePointer part_of(const PlacePointer& parent, const rego::Value& key, bool is_key = false);

// The key of the item at `position` of a collection's values().
rego::Value key_at(const rego::Value& collection, size_t position);

// Finds the strings and collections of the input again after a policy has copied them into values
// of its own, as `[d | some d in input.devices]` does. Copies share their storage.
class InputIndex {
 public:
  explicit InputIndex(const rego::Value& input);

  const PlacePointer& top() const { return top_; }
  // Null for a value that is not from the input, or that has no storage.
  PlacePointer find(const rego::Value& value) const;

 private:
  void add(const PlacePointer& place);

  PlacePointer top_;
  std::unordered_map<const void*, PlacePointer> by_storage_;
};

}  // namespace verbatim::diagnosis
