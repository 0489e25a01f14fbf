#include "policy/rego/stepper.h"

#include "policy/rego/machine.h"

namespace verbatim::rego {

Stepper::Stepper(const Policy& policy, std::span<const std::string_view> path, Value input,
                 Value data)
    : input_(std::move(input)),
      data_(std::move(data)),
      variables_(policy.program().variable_count),
      machine_(std::make_unique<Machine>(policy)) {
  machine_->query(path, input_, data_, silence_);
}

Stepper::~Stepper() = default;

Value Stepper::evaluate(const code::Expression& expression) {
  try {
    return machine_->evaluate(expression);
  } catch (const EvaluationError&) {
    spend(kStepsPerError);
    return {};
  }
}

bool Stepper::holds(const code::Step& step) {
  try {
    return machine_->holds(step) != step.is_negated;
  } catch (const EvaluationError&) {
    spend(kStepsPerError);
    return false;
  }
}

void Stepper::bind(code::Index variable, Value value) {
  machine_->variables_[variable] = &(variables_[variable] = std::move(value));
}

void Stepper::spend(uint64_t steps) { machine_->builtins_.budget.spend(steps); }

void Stepper::descend(code::Index definition, const std::function<void()>& action) {
  const Machine::Descent descent(*machine_);
  std::optional<Machine::Activation> activation;
  if (definition != code::kNone) activation.emplace(*machine_, definition);
  action();
}

}  // namespace verbatim::rego
