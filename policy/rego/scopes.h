#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string_view>
#include <vector>

#include "policy/rego/code.h"

namespace verbatim::rego {

// The variables that exist at one point of a body, as regorus would find them when it got there.
//
// regorus gives a loop such as `a[i]` one scope for all its rounds. Between rounds it empties the
// variables but keeps their names, so a name that is read before it is bound means one thing in
// the first round and another afterwards. That is detected here, and refused.
class Scopes {
 public:
  // A variable that `some` has declared, and nothing has bound.
  static constexpr code::Index kWithoutValue = code::kNone;

  void open(bool outlives_rounds = false) {
    scopes_.push_back({.outlives_rounds = outlives_rounds});
  }
  size_t depth() const { return scopes_.size(); }
  void close_to(size_t depth) { scopes_.resize(depth); }

  std::optional<code::Index> peek(std::string_view name) const {
    for (const auto& scope : std::views::reverse(scopes_)) {
      if (const auto found = scope.variables.find(name); found != scope.variables.end()) {
        return found->second;
      }
    }
    return std::nullopt;
  }

  std::optional<code::Index> read(std::string_view name) {
    for (auto& scope : std::views::reverse(scopes_)) {
      if (scope.variables.contains(name)) break;
      if (scope.outlives_rounds) scope.read_outside.insert(name);
    }
    return peek(name);
  }

  bool is_in_innermost(std::string_view name) const {
    return scopes_.back().variables.contains(name);
  }
  bool outlives_rounds() const { return scopes_.back().outlives_rounds; }
  // `some ... in` puts the scope back as it was, so later names do not outlive a round.
  void restore_after_each_round() { scopes_.back().outlives_rounds = false; }
  bool would_shadow_next_round(std::string_view name) const {
    return outlives_rounds() && scopes_.back().read_outside.contains(name);
  }

  void bind(std::string_view name, code::Index variable) {
    scopes_.back().variables[name] = variable;
  }

 private:
  struct Scope {
    bool outlives_rounds = false;
    std::map<std::string_view, code::Index> variables;
    std::set<std::string_view> read_outside;
  };

  std::vector<Scope> scopes_;
};

}  // namespace verbatim::rego
