#include "policy/constant_rules.h"

#include <algorithm>
#include <set>
#include <span>

#include "policy/rego/code.h"

namespace verbatim::policy {
namespace {

namespace code = rego::code;
using rego::Value;

// Follows a rule through all the rules and functions that it can use.
class InputSearch {
 public:
  explicit InputSearch(const code::Program& program) : program_(program) {}

  bool can_vary(std::span<const Value> rule) {
    for (code::Index index = 0; index < program_.definitions.size(); ++index) {
      const std::vector<Value>& path = program_.definitions[index].path;
      const auto shared = static_cast<ptrdiff_t>(std::min(path.size(), rule.size()));
      if (std::equal(path.begin(), path.begin() + shared, rule.begin())) reach({index});
    }
    while (!pending_.empty() && !found_) {
      const code::Definition& definition = program_.definitions[pending_.back()];
      pending_.pop_back();
      visit(definition.parameters);
      visit(definition.bodies);
    }
    return found_;
  }

 private:
  void reach(const std::vector<code::Index>& definitions) {
    for (const code::Index index : definitions) {
      if (reached_.insert(index).second) pending_.push_back(index);
    }
  }

  template <typename Node>
  void visit(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) visit(node);
  }

  void visit(const code::Body& body) {
    visit(body.steps);
    visit(body.head_loops);
    if (body.key) visit(*body.key);
    if (body.value) visit(*body.value);
  }

  void visit(const code::Step& step) {
    visit(step.terms);
    visit(step.patterns);
    visit(step.body);
  }

  void visit(const code::Pattern& pattern) {
    visit(pattern.terms);
    visit(pattern.parts);
  }

  void visit(const code::Expression& expression) {
    using enum code::Expression::Kind;
    const auto kind = expression.kind;
    found_ |= kind == kInput || kind == kData || kind == kDataIndex || kind == kUnsupported;
    if (kind == kRule) {
      const code::Group& group = program_.groups[program_.groups[expression.index].root];
      reach(group.definitions);
      reach(group.defaults);
    } else if (kind == kCall) {
      reach(program_.functions[expression.index].definitions);
      reach(program_.functions[expression.index].defaults);
    }
    visit(expression.parts);
    visit(expression.body);
  }

  const code::Program& program_;
  std::set<code::Index> reached_;
  std::vector<code::Index> pending_;
  bool found_ = false;
};

}  // namespace

bool can_vary(const rego::Policy& policy, std::string_view kind) {
  const std::vector<Value> rule = {Value::string("agent_policy"), Value::string(kind)};
  return InputSearch(policy.program()).can_vary(rule);
}

}  // namespace verbatim::policy
