#include "policy/rego/evaluator.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/rego/machine.h"

namespace verbatim::rego {

Evaluator::Evaluator(Policy policy) : machine_(std::make_unique<Machine>(std::move(policy))) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

Value Evaluator::query(std::span<const std::string_view> path, const Value& input,
                       const Value& data, const Trace& trace) {
  return machine_->query(path, input, data, trace);
}

const Policy& Evaluator::policy() const { return machine_->policy(); }

void Evaluator::note_new_data() { machine_->note_new_data(); }

void Evaluator::forget_data() { machine_->forget_data(); }

Machine::Machine(Policy policy)
    : policy_(std::move(policy)),
      program_(policy_.program()),
      variables_(program_.variable_count),
      results_(program_.result_count),
      is_active_(program_.definitions.size()) {}

void Machine::reset(const Value& input, const Value& data, const Trace& trace) {
  input_ = &input;
  base_data_ = &data;
  trace_ = &trace;
  reports_failures_ = static_cast<bool>(trace.on_failure);
  builtins_.budget = BuiltinContext::full_budget();
  line_ = 0;
  document_.assign(data);
  stored_.clear();
  has_run_.assign(program_.definitions.size(), 0);
  group_has_run_.assign(program_.groups.size(), 0);
  root_values_.assign(program_.groups.size(), std::nullopt);
  rule_fields_.assign(program_.rule_field_count, nullptr);
  indexes_.clear();
  arguments_.clear();
  operands_.clear();
}

// Runs the whole package for a path that contains it, and else the rules that the path leads into.
void Machine::run_for(std::span<const std::string_view> path) {
  for (const std::vector<Value>& parent : program_.parents) make_object(parent);

  std::string name = "data";
  std::optional<code::Index> group;
  for (const std::string_view key : path) {
    const auto found = program_.group_named.find(name.append(".").append(key));
    if (found != program_.group_named.end()) group = found->second;
  }
  if (group) {
    run_group(*group);
  } else if ((program_.package_name + ".").starts_with(name + ".")) {
    for (const code::Definition& definition : program_.definitions) {
      line_ = definition.where.line;
      if (path.empty() && !definition.is_valid_default) {
        throw EvaluationError("a default must be a constant");
      }
    }
    if (!path.empty()) make_object(program_.package);
    for (code::Index i = 0; i < program_.definitions.size(); ++i) run_rule(i);
    for (code::Index i = 0; i < program_.definitions.size(); ++i) run_default(i);
    make_object(program_.package);
  }
}

Value Machine::query(std::span<const std::string_view> path, const Value& input, const Value& data,
                     const Trace& trace) {
  reset(input, data, trace);
  try {
    if (filings_ > 1 && program_.keyed_default_line != 0) {
      line_ = program_.keyed_default_line;
      throw EvaluationError("after a change of state, a default with a key conflicts with itself");
    }
    run_for(path);
  } catch (EvaluationError& error) {
    if (error.line == 0) error.line = line_;
    error.add_place(fmt::format("policy line {}", error.line));
    throw;
  } catch (CannotDecide& refusal) {
    // unsupported() has named its own line.
    if (refusal.reason() != "rego_unsupported")
      refusal.add_place(fmt::format("policy line {}", line_));
    throw;
  }
  std::vector<Value> keys(path.size());
  std::transform(path.begin(), path.end(), keys.begin(), Value::string);
  return document_.read(keys);
}

}  // namespace verbatim::rego
