#include "policy/rego/names.h"

#include "base/escape.h"
#include "policy/rego/builtins/builtins.h"

namespace verbatim::rego {

Names::Names(const ast::Module& module) : package_("data." + dotted_name(module.package)) {
  for (const ast::Rule& rule : module.rules) {
    globals_.insert(root_of(rule.head).name);
    if (rule.kind != ast::Rule::Kind::kFunction) continue;
    const size_t arity = rule.parameters.size();
    // regorus counts parameters in one byte.
    if (arity > UINT8_MAX) unsupported(rule.head.where, "a function with over 255 parameters");
    const std::string name = dotted_name(rule.head);
    if (arities_.try_emplace(name, arity).first->second != arity) {
      compile_error(rule.head.where, quote(name) + " has another number of parameters above");
    }
  }
  for (const ast::Import& import : module.imports) {
    globals_.insert(import.name);
    if (!import.has_alias && import.path.parts.empty() && import.name == "input") continue;
    if (!import.has_alias && (import.path.parts.empty() || import.name.empty())) {
      compile_error(import.path.where, "this import gives no name to anything");
    }
    imports_[import.name] = &import.path;
  }
}

const ast::Term* Names::imported(std::string_view name) const {
  const auto found = imports_.find(name);
  return found == imports_.end() ? nullptr : found->second;
}

std::optional<size_t> Names::arity_of(const std::string& function) const {
  auto found = arities_.find(function);
  if (found == arities_.end() && function.starts_with(package_) &&
      function[package_.size()] == '.') {
    found = arities_.find(function.substr(package_.size() + 1));
  }
  if (found != arities_.end()) return found->second;
  if (const Builtin* builtin = find_builtin(function)) return builtin->parameters.size();
  return std::nullopt;
}

const ast::Term* Names::output_argument(const ast::Term& term) const {
  if (!term.is(ast::Term::Kind::kCall)) return nullptr;
  const std::optional<size_t> arity = arity_of(dotted_name(term.parts[0]));
  return arity && *arity + 2 == term.parts.size() ? &term.parts.back() : nullptr;
}

}  // namespace verbatim::rego
