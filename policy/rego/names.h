#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "policy/rego/ast.h"

namespace verbatim::rego {

// What the names of a module stand for, outside any rule.
class Names {
 public:
  // Throws PolicyError for a function with two arities or an import that names nothing.
  explicit Names(const ast::Module& module);

  // "data.agent_policy".
  const std::string& package() const { return package_; }
  // The full name of a rule or function of this module: "data.agent_policy.allow_env".
  std::string qualified(std::string_view name) const { return package_ + "." + std::string(name); }

  // Whether a rule or an import has this name.
  bool is_global(std::string_view name) const { return globals_.contains(name); }
  // The path that an import of this name stands for, or nullptr.
  const ast::Term* imported(std::string_view name) const;

  // In `f(x, y)` with a function of one parameter, `y`: it receives the result. Else nullptr.
  const ast::Term* output_argument(const ast::Term& term) const;

 private:
  std::optional<size_t> arity_of(const std::string& function) const;

  std::string package_;
  std::set<std::string_view> globals_;
  std::map<std::string_view, const ast::Term*> imports_;
  std::map<std::string, size_t> arities_;
};

}  // namespace verbatim::rego
