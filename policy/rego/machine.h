#pragma once

#include <map>
#include <optional>
#include <vector>

#include "policy/rego/builtins/builtins.h"
#include "policy/rego/code.h"
#include "policy/rego/document.h"
#include "policy/rego/evaluator.h"
#include "policy/rego/limits.h"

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

 private:
  friend class Stepper;

  using Expression = code::Expression;
  using Steps = std::span<const code::Step>;

  // Gathers what the solutions of one body yield.
  struct Sink {
    enum class Kind { kEvery, kComprehension, kFunction, kRule, kSetRule };

    Kind kind;
    const code::Body& body;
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
    Activation(Machine& machine, code::Index index);
    Activation(const Activation&) = delete;
    ~Activation();

   private:
    Machine& machine_;
    code::Index index_;
    bool is_reentry_;
    std::vector<const Value*> outer_variables_;
    std::vector<Value> outer_results_;
  };

  // The reference stays valid until the same expression is evaluated again.
  const Value& evaluate(const Expression& expression) {
    const Value& value = expression.kind == Expression::Kind::kVariable
                             ? *variables_[expression.index]
                         : expression.kind == Expression::Kind::kConstant ? expression.constant
                                                                          : compute(expression);
    if (reports_failures_ && expression.is_reported) [[unlikely]] {
      operands_.push_back({text_at(expression.where), value});
    }
    return value;
  }
  const Value& compute(const Expression& expression);
  const Value& keep(const Expression& expression, Value value);
  const Value& index_data(const Expression& expression);
  Value collect(const Expression& expression);
  Value comprehend(const Expression& expression);
  const Value& combine(const Expression& expression);
  bool is_member(const Expression& expression);
  Value call_builtin(const Expression& expression);
  void print(const Expression& expression);
  bool match(const code::Pattern& pattern, const Value& value);

  bool solve(Steps steps, Sink& sink);
  bool solve_nested(Sink& sink);
  bool holds(const code::Step& step);
  bool bind_item(const code::Step& step, const Value& collection, size_t position);
  bool solve_for_each(const code::Step& step, Steps rest, Sink& sink);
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

    void add(const Value& result);
  };
  Value call(const Expression& expression);
  void run_definition(code::Index index, size_t first_argument, Outcome& outcome);
  template <typename Action>
  void dropping_errors(Outcome& outcome, const Action& action);

  std::optional<Sink> first_solved(const code::Definition& definition, Sink::Kind kind);
  const Value& rule_value(const Expression& expression);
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
  std::vector<const Value*> arguments_;
  std::vector<Failure::Frame> stack_;
  std::vector<Failure::Operand> operands_;
};

}  // namespace verbatim::rego
