#include "policy/rego/shortcuts.h"

#include <algorithm>

#include "policy/rego/builtins/builtins.h"

namespace verbatim::rego {
namespace {

using namespace code;

class Analysis {
 public:
  explicit Analysis(const Program& program)
      : program_(program), verdicts_(program.functions.size()) {}

  bool is_harmless(const Definition& definition) {
    // An error in matching a parameter is not dropped.
    return std::all_of(definition.parameters.begin(), definition.parameters.end(), only_binds) &&
           all_harmless(definition.bodies);
  }

 private:
  static constexpr uint32_t kMaxCallDepth = 16;

  static bool only_binds(const Pattern& pattern) {
    return pattern.kind == Pattern::Kind::kBind || pattern.kind == Pattern::Kind::kIgnore;
  }

  template <typename Items>
  bool all_harmless(const Items& items) {
    return std::all_of(items.begin(), items.end(),
                       [this](const auto& item) { return this->is_harmless(item); });
  }

  bool is_harmless(Index definition) { return is_harmless(program_.definitions[definition]); }

  bool is_harmless(const Body& body) {
    return all_harmless(body.steps) && all_harmless(body.head_loops) &&
           (!body.value || is_harmless(*body.value));
  }

  bool is_harmless(const Step& step) {
    return step.body.empty() && all_harmless(step.terms) && all_harmless(step.patterns);
  }

  bool is_harmless(const Pattern& pattern) {
    return all_harmless(pattern.terms) && all_harmless(pattern.parts);
  }

  bool is_harmless(const Expression& expression) {
    if (!expression.body.empty() || !all_harmless(expression.parts)) return false;
    switch (expression.kind) {
      case Expression::Kind::kRule:
        return is_constant(program_.groups[program_.groups[expression.index].root]);
      case Expression::Kind::kCall:
        return is_harmless_call(expression.index);
      case Expression::Kind::kBuiltin:
        return !expression.builtin->may_abort && expression.builtin->run != nullptr;
      case Expression::Kind::kBinary:
        return expression.op != Operator::kDivide && expression.op != Operator::kRemainder;
      default:
        return expression.kind != Expression::Kind::kUnsupported;
    }
  }

  bool is_constant(const Group& group) const {
    if (group.definitions.size() != 1 || !group.defaults.empty()) return false;
    const Definition& definition = program_.definitions[group.definitions[0]];
    const Body& body = definition.bodies[0];
    return definition.kind == RuleKind::kValue && body.steps.empty() && !body.key && body.value &&
           body.value->kind == Expression::Kind::kConstant;
  }

  bool is_harmless_call(Index index) {
    if (verdicts_[index]) return *verdicts_[index];
    if (depth_ == kMaxCallDepth) return false;
    verdicts_[index] = false;  // Which stands if it turns out to call itself.
    ++depth_;
    const Function& function = program_.functions[index];
    verdicts_[index] = all_harmless(function.definitions) && all_harmless(function.defaults);
    --depth_;
    return *verdicts_[index];
  }

  const Program& program_;
  std::vector<std::optional<bool>> verdicts_;
  uint32_t depth_ = 0;
};

}  // namespace

void mark_skippable_definitions(Program& program) {
  if (program.observes_itself) return;
  const auto yields_only_true = [&program](Index index) {
    const std::vector<Body>& bodies = program.definitions[index].bodies;
    return std::none_of(bodies.begin(), bodies.end(),
                        [](const Body& b) { return b.value.has_value(); });
  };
  Analysis analysis(program);
  for (const Function& function : program.functions) {
    if (!std::all_of(function.definitions.begin(), function.definitions.end(), yields_only_true)) {
      continue;
    }
    for (const Index index : function.definitions) {
      program.definitions[index].is_skippable = analysis.is_harmless(program.definitions[index]);
    }
  }
}

}  // namespace verbatim::rego
