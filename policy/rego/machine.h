#pragma once

#include <map>
#include <optional>
#include <vector>

#include "policy/rego/builtins/builtins.h"
#include "policy/rego/code.h"
#include "policy/rego/document.h"
#include "policy/rego/evaluator.h"
#include "policy/rego/limits.h"
#include "policy/rego/string_index.h"

namespace verbatim::rego {

// The inside of an Evaluator. machine_terms.cc evaluates expressions and patterns,
// machine_bodies.cc searches for solutions, machine_calls.cc runs functions, machine_rules.cc
// runs rules, and evaluator.cc starts a query.
class Machine {
 public:
  explicit Machine(Policy policy);

  Value query(std::span<const std::string_view> path, const Value& input, const Value& data,
              const Trace& trace);
  const Policy& policy() const { return policy_; }
  void note_new_data() { ++filings_; }
  void forget_data() { filings_ = 1; }

 private:
  friend class Stepper;

  using Expression = code::Expression;
  using Steps = std::span<const code::Step>;

  // Gathers what the solutions of one body yield.
  struct Sink {
    enum class Kind { kEvery, kComprehension, kFunction, kRule, kSetRule };

    Kind kind;
    const code::Body& body;
    Value result;  // A function's first. Any more are in `values`.
    std::vector<Value> values;
    std::map<Value, Value> members;  // A rule without a key has its value under undefined.
    bool yielded_undefined = false;
    bool is_satisfied = false;

    bool is_rule() const { return kind == Kind::kRule || kind == Kind::kSetRule; }
    // One undefined result makes regorus forget all that a rule's body has yielded.
    bool is_spoiled() const { return yielded_undefined && is_rule(); }
  };

  // Counts a level of recursion for as long as it lives.
  class Descent {
   public:
    explicit Descent(Machine& machine) : depth_(machine.depth_) {
      if (depth_ == kMaxEvaluationDepth) exceed_limit("the depth of this evaluation");
      ++depth_;
    }
    Descent(const Descent&) = delete;
    ~Descent() { --depth_; }

   private:
    uint32_t& depth_;
  };

  // Marks a definition as under way for as long as it lives. A function that is entered again gets
  // new places for all variables and results.
  class Activation {
   public:
    Activation(Machine& machine, code::Index index) : machine_(machine), index_(index) {
      const code::Definition& definition = machine.program_.definitions[index];
      if (machine.is_active_[index] != 0) enter_again(definition);
      machine.line_ = definition.where.line;
      if (machine.reports_failures_) machine.stack_.push_back({definition.name, machine.line_});
      machine.is_active_[index] = 1;
    }
    Activation(const Activation&) = delete;
    ~Activation() {
      if (outer_) swap_places();
      machine_.is_active_[index_] = outer_ ? 1 : 0;
      if (machine_.reports_failures_) machine_.stack_.pop_back();
    }

   private:
    using Places = std::pair<std::vector<const Value*>, std::vector<Value>>;

    void enter_again(const code::Definition& definition);
    void swap_places();

    Machine& machine_;
    code::Index index_;
    std::unique_ptr<Places> outer_;
  };

  // The reference stays valid until the same expression is evaluated again.
  [[gnu::always_inline]] const Value& evaluate(const Expression& expression) {
    if (reports_failures_) [[unlikely]]
      return evaluate_and_note(expression);
    return value_of(expression);
  }
  [[gnu::always_inline]] const Value& value_of(const Expression& expression) {
    if (expression.kind == Expression::Kind::kVariable) return *variables_[expression.index];
    if (expression.kind == Expression::Kind::kConstant) return expression.constant;
    return expression.kind == Expression::Kind::kField ? field(expression) : compute(expression);
  }
  const Value& evaluate_and_note(const Expression& expression);
  const Value& field(const Expression& expression);
  const Value& compute(const Expression& expression);
  const Value& compute_rare(const Expression& expression);
  const Value& keep(const Expression& expression, Value&& value) {
    return results_[expression.result] = std::move(value);
  }
  const Value& index_data(const Expression& expression);
  Value collect(const Expression& expression);
  Value comprehend(const Expression& expression);
  const Value& combine(const Expression& expression);
  bool is_member(const Expression& expression);
  const Value& call_builtin(const Expression& expression);
  void print(const Expression& expression);
  bool match(const code::Pattern& pattern, const Value& value) {
    if (!value.is_defined()) return false;
    if (pattern.kind == code::Pattern::Kind::kBind) variables_[pattern.variable] = &value;
    return pattern.kind <= code::Pattern::Kind::kIgnore || match_parts(pattern, value);
  }
  bool match_parts(const code::Pattern& pattern, const Value& value);

  bool solve(Steps steps, Sink& sink);
  bool solve_nested(Sink& sink);
  bool holds(const code::Step& step);
  bool holds_or_reports(const code::Step& step);
  bool bind_item(const code::Step& step, const Value& collection, size_t position);
  bool solve_for_each(const code::Step& step, Steps rest, Sink& sink);
  std::optional<std::vector<uint32_t>> candidates(const code::Step& step, Steps rest,
                                                  const Value& collection);
  bool holds_for_every(const code::Step& step);
  bool yield(Steps head_loops, Sink& sink);
  bool yield_once(Sink& sink);
  void finish_report(const code::Step& step, bool held, size_t first_operand);
  std::string_view text_at(Location where) const;

  // What the definitions of a function have given so far in one call.
  struct Outcome {
    Value value;
    bool has_conflict = false;
    std::optional<EvaluationError> error;  // The first.
    bool left_nested_body = false;

    void add(Value result);
  };
  const Value& call(const Expression& expression);
  void run_definition(code::Index index, size_t first_argument, Outcome& outcome);
  template <typename Action>
  void dropping_errors(Outcome& outcome, const Action& action);

  std::optional<Sink> first_solved(const code::Definition& definition, Sink::Kind kind);
  const Value& rule_value(const Expression& expression) {
    const std::optional<Value>& known = root_values_[program_.groups[expression.index].root];
    return known ? *known : run_for_value(expression);
  }
  const Value& run_for_value(const Expression& expression);
  const Value& data_value(const Expression& expression);
  bool is_inside_rule() const;
  void run_group(code::Index group);
  void run_rule(code::Index index);
  void run_function_as_rule(code::Index index);
  void run_default(code::Index index);
  void check_conflict(const code::Definition& definition, const std::vector<Value>& path,
                      const Value& value);
  void store(const code::Definition& definition, Document::Path path, const Value& value);
  void make_object(Document::Path path);
  bool is_in_base_data(Document::Path path) const;

  void reset(const Value& input, const Value& data, const Trace& trace);
  void run_for(std::span<const std::string_view> path);

  Policy policy_;
  const code::Program& program_;
  std::vector<const Value*> variables_;
  std::vector<Value> results_;
  BuiltinContext builtins_;
  // How often regorus has filed each rule. What it does not mark as done runs that many times.
  size_t filings_ = 1;

  // All below belongs to the query under way.
  const Value* input_ = nullptr;
  const Value* base_data_ = nullptr;
  const Trace* trace_ = nullptr;
  bool reports_failures_ = false;
  uint32_t depth_ = 0;
  uint32_t line_ = 0;
  Document document_;
  std::map<std::vector<Value>, Value> stored_;  // What rules have stored, to find conflicts.
  std::vector<char> is_active_;                 // By definition.
  std::vector<char> has_run_;                   // By definition.
  std::vector<char> group_has_run_;
  std::vector<std::optional<Value>> root_values_;  // By group, once it has run.
  std::vector<const Value*> rule_fields_;  // Parts of those values, once they were looked up.
  std::vector<const Value*> arguments_;
  std::map<const code::Step*, StringIndex> indexes_;
  std::vector<Failure::Frame> stack_;  // Only while failures are reported.
  std::vector<Failure::Operand> operands_;
};

}  // namespace verbatim::rego
