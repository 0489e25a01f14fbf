// Rules. One runs at most once in a query, when something first refers to it, and stores its value
// in the `data` document.

#include <algorithm>

#include "base/escape.h"
#include "policy/rego/machine.h"

namespace verbatim::rego {

using code::Definition;
using code::Index;

void Machine::Activation::enter_again(const Definition& definition) {
  if (definition.kind == RuleKind::kDefault)
    unsupported(definition.where, "recursion in a default");
  if (definition.kind != RuleKind::kFunction) {
    throw EvaluationError(quote(definition.name) + " depends on itself");
  }
  machine_.builtins_.budget.spend(machine_.variables_.size() + machine_.results_.size());
  outer_ = std::make_unique<Places>(std::vector<const Value*>(machine_.variables_.size()),
                                    std::vector<Value>(machine_.results_.size()));
  swap_places();
}

// Swapping moves no value, so the callers' pointers stay valid.
void Machine::Activation::swap_places() {
  machine_.variables_.swap(outer_->first);
  machine_.results_.swap(outer_->second);
}

std::optional<Machine::Sink> Machine::first_solved(const Definition& definition, Sink::Kind kind) {
  for (const code::Body& body : definition.bodies) {
    Sink sink{kind, body};
    if (solve(body.steps, sink)) return sink;
  }
  return std::nullopt;
}

const Value& Machine::run_for_value(const Expression& expression) {
  const Index root = program_.groups[expression.index].root;

  run_group(expression.index);
  std::vector<Value> path = program_.package;
  path.push_back(expression.constant);
  // Until all rules of this name have run, their part of the document can still grow.
  if (group_has_run_[root] == 0) {
    const Value& partial = keep(expression, document_.read(path));
    builtins_.budget.spend(kStepsPerKeptValue + partial.values().size());
    return partial;
  }
  if (root_values_[root]) std::ranges::fill(rule_fields_, nullptr);  // They may point into it.
  return root_values_[root].emplace(document_.read(path));
}

const Value& Machine::data_value(const Expression& expression) {
  const Document::Path path = expression.constant.values();
  builtins_.spend_on(expression.constant);
  if (path.empty()) builtins_.budget.spend(is_active_.size());
  if (path.empty() && !is_inside_rule()) {
    unsupported(expression.where, "all of `data` inside a default");
  }
  if (expression.index != code::kNone) run_group(expression.index);
  const Value& value = keep(expression, document_.read(path));
  if (program_.observes_itself) builtins_.budget.spend(value.values().size());
  return value;
}

bool Machine::is_inside_rule() const {
  for (size_t i = 0; i < is_active_.size(); ++i) {
    const RuleKind kind = program_.definitions[i].kind;
    if (is_active_[i] != 0 && (kind == RuleKind::kValue || kind == RuleKind::kSet)) return true;
  }
  return false;
}

void Machine::run_group(Index group) {
  if (group_has_run_[group] != 0) return;
  const uint32_t line = line_;
  const std::vector<Index>& definitions = program_.groups[group].definitions;
  const bool has_function = std::any_of(definitions.begin(), definitions.end(), [&](Index index) {
    return program_.definitions[index].kind == RuleKind::kFunction;
  });
  for (size_t round = has_function ? filings_ : 1; round > 0; --round) {
    builtins_.budget.spend(definitions.size());
    for (const Index index : definitions) run_rule(index);
  }
  for (const Index index : program_.groups[group].defaults) run_default(index);
  group_has_run_[group] = 1;
  line_ = line;
}

// Data that the agent holds overrides the rule of the same name.
bool Machine::is_in_base_data(Document::Path path) const {
  const Value* found = base_data_;
  for (const Value& key : path) found = &(*found)[key];
  return found->is_defined();
}

void Machine::make_object(Document::Path path) {
  if (is_in_base_data(path)) return;
  Document& place = document_.at(path);
  if (!place.is_defined()) place.assign(Value::object({}));
}

// Two rules conflict if one's path begins the other's. regorus notices that only among neighbours
// in the order of paths.
void Machine::check_conflict(const Definition& definition, const std::vector<Value>& path,
                             const Value& value) {
  for (auto other = stored_.upper_bound(path); other != stored_.begin();) {
    const auto& [other_path, other_value] = *--other;
    if (other_path.size() > path.size() ||
        !std::equal(other_path.begin(), other_path.end(), path.begin())) {
      break;
    }
    if (other_path.size() < path.size() ||
        (definition.kind != RuleKind::kSet && other_value != value)) {
      throw EvaluationError(quote(definition.name) + " conflicts with another definition");
    }
  }
  stored_[path] = value;
}

void Machine::store(const Definition& definition, Document::Path path, const Value& value) {
  if (is_in_base_data(path)) return;
  Document& place = document_.at(path);
  if (!place.is_defined()) {
    place.assign(value);
  } else if (definition.kind == RuleKind::kSet && place.value().is(Value::Type::kSet)) {
    builtins_.spend_on(place.value());
    place.assign(apply(Operator::kUnion, place.value(), value));
  } else if (definition.kind == RuleKind::kSet || place.value() != value) {
    throw EvaluationError(quote(definition.name) + " conflicts with another definition");
  }
}

void Machine::run_rule(Index index) {
  const Definition& definition = program_.definitions[index];
  if (has_run_[index] != 0 || definition.kind == RuleKind::kDefault) return;
  const Descent descent(*this);
  if (definition.kind == RuleKind::kFunction) {
    run_function_as_rule(index);
    return;
  }
  const Activation activation(*this, index);
  const bool is_set = definition.kind == RuleKind::kSet;
  std::optional<Sink> sink =
      first_solved(definition, is_set ? Sink::Kind::kSetRule : Sink::Kind::kRule);
  line_ = definition.where.line;

  std::vector<Value> path = definition.path;
  if (!sink || sink->is_spoiled()) {
    if (is_set) store(definition, path, Value::set({}));
    if (definition.bodies[0].key) make_object(path);
  } else if (is_set && !sink->values.empty()) {
    if (definition.item_is_in_path) {
      sink->values = {path.back()};
      path.pop_back();
    }
    const Value items = Value::set(std::move(sink->values));
    check_conflict(definition, path, items);
    store(definition, path, items);
  } else {
    for (const auto& [key, value] : sink->members) {
      path.resize(definition.path.size());
      if (key.is_defined()) path.push_back(key);
      check_conflict(definition, path, value);
      store(definition, path, value);
    }
  }
  has_run_[index] = 1;
}

// A function without parameters is also a rule, with quirks of its own.
void Machine::run_function_as_rule(Index index) {
  const Definition& definition = program_.definitions[index];
  const Document::Path path = definition.path;
  const Document::Path parent = path.first(path.size() - 1);
  make_object(parent);
  if (!is_in_base_data(parent) && !document_.at(parent).is_object()) {
    throw EvaluationError(quote(definition.name) + " conflicts with another definition");
  }
  if (!definition.parameters.empty()) return;

  const Activation activation(*this, index);
  const std::optional<Sink> sink = first_solved(definition, Sink::Kind::kFunction);
  if (!sink) return;
  if (sink->yielded_undefined || !sink->values.empty()) {
    unsupported(definition.where, "a function, used as a value, without exactly one result");
  }
  const Value value = sink->result.is_defined() ? sink->result : Value::boolean(true);
  if (const Value stored = document_.read(path); stored.is_collection() && stored != value) {
    unsupported(definition.where, "merging the results of a function that is used as a value");
  }
  store(definition, path, value);
}

void Machine::run_default(Index index) {
  const Definition& definition = program_.definitions[index];
  if (has_run_[index] != 0 || definition.kind != RuleKind::kDefault ||
      !definition.parameters.empty()) {
    return;
  }
  const Activation activation(*this, index);
  if (!definition.is_valid_default) throw EvaluationError("a default must be a constant");
  const code::Body& body = definition.bodies[0];
  const Value& value = evaluate(*body.value);
  Document* place = &document_.at(definition.path);
  if (body.key && (place->is_object() || !place->is_defined())) {
    place = &place->at({&evaluate(*body.key), 1});
  }
  if (!place->is_defined()) place->assign(value);
  has_run_[index] = 1;
}

}  // namespace verbatim::rego
