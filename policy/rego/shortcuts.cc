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

// Whether a plain expression reads neither of the variables that `step` binds.
bool is_invariant(const Expression& expression, const Step& step) {
  const auto is_read = [&](const Pattern& pattern) { return pattern.variable == expression.index; };
  if (expression.kind == Expression::Kind::kVariable)
    return std::ranges::none_of(step.patterns, is_read);
  return expression.is_plain && std::ranges::all_of(expression.parts, [&](const Expression& part) {
           return is_invariant(part, step);
         });
}

void mark_search(Step& step, const Step& next) {
  if (step.kind != Step::Kind::kSomeIn || next.kind != Step::Kind::kTest || next.is_negated ||
      step.patterns[0].kind > Pattern::Kind::kIgnore ||
      step.patterns[1].kind != Pattern::Kind::kBind) {
    return;
  }
  const Expression& test = next.terms[0];
  if (test.kind != Expression::Kind::kBinary || test.op != Operator::kEqual) return;
  for (uint8_t side = 0; side < 2; ++side) {
    const Expression& item = test.parts[1 - side];
    if (item.kind == Expression::Kind::kVariable && item.index == step.patterns[1].variable &&
        is_invariant(test.parts[side], step)) {
      step.sought_operand = side;
    }
  }
}

bool only_prints(const Step& step) {
  return step.kind == Step::Kind::kTest && !step.is_negated &&
         step.terms[0].kind == Expression::Kind::kPrint &&
         std::ranges::all_of(step.terms[0].parts, &Expression::is_plain);
}

void mark_steps(Body& body) {
  for (size_t i = 0; i < body.steps.size(); ++i) {
    body.steps[i].only_prints = only_prints(body.steps[i]);
    if (i + 1 < body.steps.size()) mark_search(body.steps[i], body.steps[i + 1]);
    for (Body& inner : body.steps[i].body) mark_steps(inner);
  }
}

}  // namespace

void mark_steps(Program& program) {
  for (Definition& definition : program.definitions) {
    for (Body& body : definition.bodies) mark_steps(body);
  }
}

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
