#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "initdata/toml/scanner.h"

namespace verbatim::initdata::toml {

// The agent's limit, both on nested arrays and inline tables and on the parts of a dotted key.
inline constexpr size_t kMaxDepth = 80;
// Our own, to bound memory. The agent has none.
inline constexpr size_t kMaxKeys = size_t{1} << 18;

struct Value {
  // TOML's rules on what may be extended later depend on how a table came to be.
  enum class Kind {
    kImpliedTable,  // `a` in [a.b]
    kHeaderTable,   // [a]
    kDottedTable,   // `a` in a.b = 1
    kInlineTable,   // a = {}
    kTableArray,    // [[a]]; `members` is its last table, the only one that can still change.
    kString,
    kOther,  // Checked, but not kept.
  };

  Kind kind = Kind::kOther;
  size_t offset = 0;  // Of its key.
  std::string string;
  std::string_view written;  // What follows its "=" in the text, with any quotes.
  std::map<std::string, Value*, std::less<>> members;

  bool is_table() const { return kind <= Kind::kInlineTable; }
};

// TOML 1.1 as the agent's parser, Rust's toml 1.1.2, reads it.
class Tree {
 public:
  // Throws BadInput: not_utf8, not_toml, toml_duplicate_key, toml_too_deep or toml_too_many_keys.
  explicit Tree(std::string_view text);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  const Value& root() const { return values_.front(); }
  const Hazards& hazards() const { return hazards_; }

 private:
  // Owned side by side, so that destroying a deep tree does not recurse.
  std::deque<Value> values_;
  Hazards hazards_;
};

}  // namespace verbatim::initdata::toml
