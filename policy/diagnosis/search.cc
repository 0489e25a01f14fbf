// Finds the conditions that made a rule fail. A rule has many candidates that could have allowed
// the input: each definition, with each item of each `some`. Nearly all were never meant for this
// input. So this walks the compiled rules once more, goes on past a statement that fails, adds up
// how far the input is from each candidate, and keeps the nearest. For
//
//   some container in policy_data.containers
//   container.cwd == input.cwd
//   every entry in input.env { allow(container, entry) }
//
// the result is the container with the fewest differences, and for it both a wrong `cwd` and each
// wrong entry. Whether a statement holds is always the evaluator's answer, never a guess.

#include <algorithm>
#include <set>
#include <utility>

#include "policy/diagnosis/candidate.h"
#include "policy/diagnosis/compare.h"
#include "policy/diagnosis/diagnosis.h"
#include "policy/rego/builtins/builtins.h"

namespace verbatim::diagnosis {
namespace {

using rego::Value;
using namespace rego::code;
using Kind = Expression::Kind;

constexpr double kOtherIdentity = 20;
// A candidate that cannot be followed to its end must not seem nearer for that.
constexpr double kSkippedStatement = 0.25;
constexpr double kEmptyList = 3;
constexpr uint64_t kStepsPerMismatch = 256;

Relation relation_of(const Expression& term) {
  const bool is_equal = term.kind == Kind::kBinary && term.op == rego::Operator::kEqual;
  if (is_equal || term.kind == Kind::kIdentical) return Relation::kEqual;
  if (term.parts.size() != 2) return Relation::kOther;
  if (term.kind == Kind::kMembership) return Relation::kMember;
  const bool is_match = term.kind == Kind::kBuiltin && term.builtin->name == "regex.match";
  return is_match ? Relation::kMatches : Relation::kOther;
}

bool is_operation(const Expression& term) {
  return term.kind == Kind::kBinary || term.kind == Kind::kIdentical ||
         term.kind == Kind::kMembership || term.kind == Kind::kBuiltin || term.kind == Kind::kCall;
}

bool is_loop(const Step& step) {
  return step.kind == Step::Kind::kSomeIn || step.kind == Step::Kind::kLoop;
}

class Search {
 public:
  Search(const Program& program, rego::Stepper& stepper, Tracer& tracer, std::string_view identity)
      : program_(program), stepper_(stepper), tracer_(tracer), identity_(identity) {}

  // Each of these may give up once its distance has reached `bound`.
  Candidate through(const std::vector<Index>& definitions, const std::vector<Operand>& arguments,
                    bool needs_truth, double bound) {
    Candidate best = Candidate::none();
    const Statement caller = statement_;
    for (const Index index : definitions) {
      const Definition& definition = program_.definitions[index];
      // The tracer has one place for each variable, so it does not follow a function into itself.
      if (definition.parameters.size() != arguments.size() || !under_way_.insert(index).second)
        continue;
      stepper_.descend(index, [&] {
        for (const Body& body : definition.bodies) {
          if (best.distance == 0) break;
          statement_ = {definition.name};
          move_to(definition.where);
          Candidate candidate;
          for (size_t i = 0; i < arguments.size(); ++i) {
            candidate.append(match(definition.parameters[i], arguments[i]));
          }
          follow(body.steps, {body, needs_truth}, std::min(bound, best.distance), candidate);
          best.keep_nearer(std::move(candidate));
        }
      });
      under_way_.erase(index);
    }
    statement_ = caller;
    best.skipped.reset();
    return best.distance == kNoBound ? Candidate{.result = Operand::unknown()} : best;
  }

 private:
  struct Goal {
    const Body& body;
    bool needs_truth = false;  // Of the body's value.
  };

  void move_to(rego::Location where) {
    statement_.line = where.line;
    statement_.text = std::string_view(program_.text).substr(where.begin, where.end - where.begin);
  }

  Candidate candidate_for(Relation relation, const std::vector<Operand>& operands) {
    Candidate candidate{{compare(tracer_, statement_, relation, operands)}};
    for (const Operand& operand : operands) stepper_.spend(operand.value.weight() / 64);
    for (const Mismatch& mismatch : candidate.mismatches) {
      stepper_.spend(kStepsPerMismatch * (mismatch.kind == Mismatch::Kind::kPattern ? 16 : 1));
      candidate.distance += mismatch.distance;
      const bool is_identity = mismatch.kind == Mismatch::Kind::kDiffers &&
                               mismatch.field->key.is(Value::Type::kString) &&
                               mismatch.field->text() == identity_;
      if (is_identity) candidate.distance += kOtherIdentity;
    }
    return candidate;
  }

  std::vector<Operand> operands_of(const Expression& term) {
    if (!is_operation(term)) return {tracer_.trace(term)};
    std::vector<Operand> operands;
    operands.reserve(term.parts.size());
    for (const Expression& part : term.parts) operands.push_back(tracer_.trace(part));
    return operands;
  }

  // Adds the steps to `candidate`, and gives it the body's value.
  void follow(std::span<const Step> steps, const Goal& goal, double bound, Candidate& candidate) {
    candidate.result = Operand::unknown();
    for (size_t i = 0; i < steps.size(); ++i) {
      if (candidate.distance >= bound) return;
      move_to(steps[i].where);
      const bool loops = is_loop(steps[i]);
      Candidate next = loops ? choose_item(steps.subspan(i), goal, bound - candidate.distance)
                             : run(steps[i], bound - candidate.distance);
      // A definition whose own condition rules it out has nothing to say of the input.
      const bool is_ruled_out = next.distance >= kOutOfReach && next.mismatches.size() == 1 &&
                                next.mismatches[0].statement.line == steps[i].where.line;
      if (loops) candidate.result = next.result;
      if (!candidate.ends_with_fault_of(next)) candidate.append(std::move(next));
      if (loops || is_ruled_out) return;
    }
    const std::optional<Expression>& value = goal.body.value;
    if (!goal.body.head_loops.empty()) return;
    candidate.result = value ? tracer_.trace(*value) : Operand{Value::boolean(true)};
    if (goal.needs_truth && !candidate.result.is_unknown && !candidate.result.value.is_truthy()) {
      move_to(value->where);
      candidate.append(why_not(*value, true, bound - candidate.distance));
    }
  }

  Candidate bind_item(const Step& step, const Operand& list, size_t position) {
    const Value key = key_at(list.value, position);
    Candidate candidate = match(step.patterns[0], Tracer::key(list, key));
    candidate.result = tracer_.part(list, key);
    candidate.append(match(step.patterns[1], candidate.result));
    return candidate;
  }

  Candidate choose_item(std::span<const Step> steps, const Goal& goal, double bound) {
    const Operand list = tracer_.trace(steps[0].terms[0]);
    if (std::optional<Candidate> candidate = failed_lookup(steps[0], list)) return *candidate;
    Candidate best = Candidate::none();
    stepper_.descend(kNone, [&] {
      if (list.value.values().empty()) best = without_items(steps, list, goal);
      for (size_t i = 0; i < list.value.values().size() && best.distance > 0; ++i) {
        move_to(steps[0].where);
        Candidate candidate = bind_item(steps[0], list, i);
        if (list.place && list.place->root == Place::Root::kRule)
          candidate.chosen = candidate.result.place;
        follow(steps.subspan(1), goal, std::min(bound, best.distance), candidate);
        best.keep_nearer(std::move(candidate));
      }
    });
    best.blame_list(list.place);
    return best;
  }

  // `list[key]` can be compiled as a loop although the key is known.
  std::optional<Candidate> failed_lookup(const Step& step, const Operand& list) {
    if (step.patterns[0].kind != Pattern::Kind::kEqual || list.is_unknown) return std::nullopt;
    const Operand key = tracer_.trace(step.patterns[0].terms[0]);
    if (!key.input_source() || list.value[key.value].is_defined()) return std::nullopt;
    Candidate candidate = candidate_for(Relation::kOther, {key});
    candidate.mismatches[0].kind = Mismatch::Kind::kUnlisted;
    candidate.mismatches[0].wanted_from = list.other_source();
    candidate.result = Operand::unknown();
    return candidate;
  }

  // The statements after a loop over nothing show which field of the input it was meant to admit.
  Candidate without_items(std::span<const Step> steps, const Operand& list, const Goal& goal) {
    Candidate empty = list.is_unknown ? Candidate() : candidate_for(Relation::kOther, {list});
    for (const Pattern& pattern : steps[0].patterns) match(pattern, Operand::unknown());
    Candidate rest;
    follow(steps.subspan(1), goal, kNoBound, rest);
    if (!list.is_unknown && rest.skipped) {
      Mismatch& mismatch = empty.mismatches[0];
      if (mismatch.kind == Mismatch::Kind::kPolicy) {
        mismatch = *std::exchange(rest.skipped, std::nullopt);
        mismatch.wanted_from = list.other_source();
        mismatch.wanted = list.value;
        empty.distance = mismatch.distance = kEmptyList + size_of(mismatch.found);
      }
    }
    empty.result = rest.result;
    empty.append(std::move(rest));
    return empty;
  }

  Candidate run(const Step& step, double bound) {
    if (step.kind == Step::Kind::kEvery) return run_every(step, bound);
    if (step.kind == Step::Kind::kMatch && !step.is_negated) return run_match(step, bound);
    const Expression& term = step.terms[0];
    const auto is_unknown = [&](const Expression& each) { return tracer_.is_unknown(each); };
    if (std::ranges::any_of(step.terms, is_unknown)) {
      const bool is_call = term.kind == Kind::kCall && !step.is_negated;
      return is_call ? why_not(term, true, bound) : skip(term);
    }
    if (term.kind == Kind::kPrint) return {};
    if (step.kind == Step::Kind::kMatch) return run_negated_match(step);
    if (stepper_.holds(step)) return {};
    if (!step.is_negated) return why_not(term, true, bound);
    return candidate_for(is_operation(term) ? Relation::kOther : Relation::kAbsent,
                         operands_of(term));
  }

  Candidate skip(const Expression& term) {
    if (term.kind == Kind::kPrint) return {};
    Candidate candidate{{.distance = kSkippedStatement}};
    for (const Operand& operand : operands_of(term)) {
      if (const PlacePointer field = operand.input_source(); field && !candidate.skipped) {
        candidate.skipped = {Mismatch::Kind::kUnlisted, statement_, field, field->value};
      }
    }
    return candidate;
  }

  Candidate run_negated_match(const Step& step) {
    std::vector<Operand> operands;
    for (size_t i = 0; i < step.terms.size(); ++i) {
      const Operand& operand = operands.emplace_back(tracer_.trace(step.terms[i]));
      if (!operand.value.is_defined() || match(step.patterns[i], operand).distance > 0) return {};
    }
    return candidate_for(Relation::kOther, operands);
  }

  Candidate run_match(const Step& step, double bound) {
    Candidate candidate;
    for (size_t i = 0; i < step.terms.size(); ++i) {
      const Expression& term = step.terms[i];
      Operand operand = tracer_.trace(term);
      if (term.kind == Kind::kCall && operand.value.is_defined()) {
        // Only the function's own statements can tell where its value comes from.
        const Candidate inside = through_call(term, false, kNoBound);
        if (inside.result.value == operand.value) operand = inside.result;
      } else if (term.kind == Kind::kCall || (!operand.is_unknown && !operand.value.is_defined())) {
        Candidate failed = why_not(term, false, bound);
        operand = failed.result.value.is_defined() ? failed.result : Operand::unknown();
        candidate.append(std::move(failed));
      }
      candidate.append(match(step.patterns[i], operand));
    }
    return candidate;
  }

  Candidate run_every(const Step& step, double bound) {
    const Operand list = tracer_.trace(step.terms[0]);
    if (list.is_unknown) return {{.distance = kSkippedStatement}};
    if (!list.value.is_collection()) return candidate_for(Relation::kOther, {list});
    Candidate all;
    stepper_.descend(kNone, [&] {
      for (size_t i = 0; i < list.value.values().size() && all.distance < bound; ++i) {
        move_to(step.where);
        Candidate candidate = bind_item(step, list, i);
        const Operand item = candidate.result;
        follow(step.body[0].steps, {step.body[0]}, kNoBound, candidate);
        candidate.summarise_item(item);
        all.append({{std::move(candidate.mismatches), nullptr, candidate.distance}});
      }
    });
    tracer_.forget_variables_of(step.body[0]);
    return all;
  }

  Candidate match(const Pattern& pattern, const Operand& operand) {
    Candidate candidate;
    if (pattern.kind == Pattern::Kind::kBind) tracer_.bind(pattern.variable, operand);
    if (pattern.kind == Pattern::Kind::kEqual) {
      const Operand other = tracer_.trace(pattern.terms[0]);
      if (operand.is_unknown || other.is_unknown || other.value == operand.value) return candidate;
      return candidate_for(Relation::kEqual, {operand, other});
    }
    const bool by_key = pattern.kind == Pattern::Kind::kObject;
    if (!by_key && pattern.kind != Pattern::Kind::kArray) return candidate;
    const bool fits = by_key ? operand.value.is(Value::Type::kObject)
                             : operand.value.is(Value::Type::kArray) &&
                                   operand.value.values().size() == pattern.parts.size();
    if (!fits && !operand.is_unknown) candidate = candidate_for(Relation::kOther, {operand});
    for (size_t i = 0; i < pattern.parts.size(); ++i) {
      const Value key = by_key ? tracer_.trace(pattern.terms[i]).value : Value::count(i);
      const Operand part = fits ? tracer_.part(operand, key) : Operand::unknown();
      if (fits && !part.value.is_defined())
        candidate.append(candidate_for(Relation::kOther, {part}));
      candidate.append(
          match(pattern.parts[i], part.value.is_defined() ? part : Operand::unknown()));
    }
    return candidate;
  }

  Candidate through_call(const Expression& call, bool needs_truth, double bound) {
    return through(program_.functions[call.index].definitions, operands_of(call), needs_truth,
                   bound);
  }

  // Why a term is undefined or, with `needs_truth`, false.
  Candidate why_not(const Expression& term, bool needs_truth, double bound) {
    if (term.kind == Kind::kRule) {
      Candidate candidate =
          through(program_.groups[term.index].definitions, {}, needs_truth, bound);
      if (candidate.distance > 0) return candidate;
    }
    const std::vector<Operand> operands = operands_of(term);
    for (size_t i = 0; i < operands.size(); ++i) {
      const Operand& operand = operands[i];
      if (operand.is_unknown) continue;
      if (is_operation(term) && !operand.value.is_defined()) {
        if (term.parts[i].kind == Kind::kCall) return why_not(term.parts[i], false, bound);
        if (term.kind == Kind::kCall) return candidate_for(Relation::kOther, {operand});
      }
      if (operand.filter == nullptr || term.kind == Kind::kCall) continue;
      const Statement here = statement_;
      Candidate dropped = dropped_items(operand.filter->body[0].steps);
      tracer_.forget_variables_of(operand.filter->body[0]);
      statement_ = here;
      if (!dropped.mismatches.empty()) return dropped;
    }
    if (term.kind == Kind::kCall) {
      Candidate candidate =
          through(program_.functions[term.index].definitions, operands, needs_truth, bound);
      if (candidate.distance > 0 || tracer_.is_unknown(term)) return candidate;
    }
    return candidate_for(relation_of(term), operands);
  }

  // `count({f(x) | some x in list}) == count(list)` is an `every` in disguise. What matters is why
  // the policy's function refused an item, whereas a plain condition is only a filter.
  Candidate dropped_items(std::span<const Step> steps) {
    Candidate all;
    for (size_t i = 0; i < steps.size(); ++i) {
      const Step& step = steps[i];
      move_to(step.where);
      if (!is_loop(step)) {
        Candidate candidate = run(step, kNoBound);
        if (candidate.distance == 0) continue;
        return step.terms[0].kind == Kind::kCall && !step.is_negated ? candidate : all;
      }
      const Operand list = tracer_.trace(step.terms[0]);
      stepper_.descend(kNone, [&] {
        for (size_t position = 0; position < list.value.values().size(); ++position) {
          const Candidate bound = bind_item(step, list, position);
          Candidate candidate =
              bound.distance == 0 ? dropped_items(steps.subspan(i + 1)) : Candidate();
          candidate.summarise_item(bound.result);
          all.append({{std::move(candidate.mismatches), nullptr, candidate.distance}});
        }
      });
      break;
    }
    return all;
  }

  const Program& program_;
  rego::Stepper& stepper_;
  Tracer& tracer_;
  std::string_view identity_;
  Statement statement_;  // The one under way.
  std::set<Index> under_way_;
};

std::vector<Index> definitions_at(const Program& program, std::span<const std::string_view> path) {
  std::string name = "data";
  for (const std::string_view key : path) name.append(".").append(key);
  const auto group = program.group_named.find(name);
  if (group == program.group_named.end()) return {};
  return program.groups[group->second].definitions;
}

}  // namespace

Diagnosis diagnose(const rego::Policy& policy, std::span<const std::string_view> path,
                   const Value& input, const Value& data, std::string_view identity) {
  const Program& program = policy.program();
  const std::vector<Index> definitions = definitions_at(program, path);
  if (definitions.empty()) return {};
  rego::Stepper stepper(policy, path, input, data);
  Tracer tracer(program, stepper, input, data);
  return Search(program, stepper, tracer, identity).through(definitions, {}, true, kNoBound);
}

std::vector<Diagnosis> diagnose_each(const rego::Policy& policy,
                                     std::span<const std::string_view> path, const Value& input,
                                     const Value& data) {
  const Program& program = policy.program();
  rego::Stepper stepper(policy, path, input, data);
  Tracer tracer(program, stepper, input, data);
  Search search(program, stepper, tracer, "");
  std::vector<Diagnosis> found;
  for (const Index index : definitions_at(program, path)) {
    found.push_back(search.through({index}, {}, true, kNoBound));
  }
  return found;
}

}  // namespace verbatim::diagnosis
