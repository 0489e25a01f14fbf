#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "policy/rego/ast.h"
#include "policy/rego/policy.h"

namespace verbatim::rego {

// A compiled policy together with its syntax tree, for those who report on its text or edit it.
class Outline {
 public:
  explicit Outline(Policy policy);

  const Policy& policy() const { return policy_; }
  const ast::Module& module() const { return module_; }
  std::string_view text() const;

  // The first rule of this name, or nullptr.
  const ast::Rule* rule_named(std::string_view name) const;

  // The line on which a part of a rule's value is written, or else as much of it as is a literal.
  // `path` is the rule's name and then keys. Zero if there is no such rule.
  uint32_t line_of(std::span<const Value> path) const;

 private:
  Policy policy_;
  ast::Module module_;
};

}  // namespace verbatim::rego
