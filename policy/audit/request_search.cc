#include "policy/audit/request_search.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "policy/audit/hostile_values.h"
#include "policy/audit/patterns.h"
#include "policy/rego/code.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using diagnosis::Mismatch;
using rego::Value;
using rego::ast::Term;
using Type = Value::Type;

// A step is one diagnosis of a kilobyte of policy.
constexpr size_t kMaxSteps = 100'000;
constexpr size_t kMaxChanges = 24;
constexpr size_t kFewConstants = 200;

void gather(const Term& term, std::set<Value>& found);

void gather(const rego::ast::Query& query, std::set<Value>& found) {
  for (const rego::ast::Statement& statement : query) {
    gather(statement.term, found);
    gather(statement.body, found);
  }
}

void gather(const Term& term, std::set<Value>& found) {
  if (term.is_literal()) found.insert(term.value);
  const auto is_string = [](const Term& part) { return part.value.is(Type::kString); };
  if (term.is(Term::Kind::kArray) && !term.parts.empty() &&
      std::ranges::all_of(term.parts, is_string)) {
    std::vector<Value> items;
    std::ranges::transform(term.parts, std::back_inserter(items), &Term::value);
    found.insert(Value::array(std::move(items)));
  }
  for (const Term& part : term.parts) gather(part, found);
  if (term.query) gather(*term.query, found);
}

Value with_part(const Value& whole, std::span<const Value> path, const Value& value) {
  if (path.empty()) return value;
  const Value part = with_part(whole[path[0]], path.subspan(1), value);
  if (path[0].is(Type::kString)) return with(whole, {path[0].as_string()}, part);
  if (!whole.is(Type::kArray) || !whole[path[0]].is_defined()) return with_item(whole, part);
  std::vector<Value> items(whole.values().begin(), whole.values().end());
  items[static_cast<size_t>(&whole[path[0]] - whole.values().data())] = part;
  return Value::array(std::move(items));
}

// Whether one of the two fields is the other, or a part of it.
bool overlap(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  return b.starts_with(a) && (a == b || b[a.size()] == '.' || b[a.size()] == '[');
}

bool can_change(const Mismatch& mismatch, const RequestSearch::Kept& kept) {
  if (!mismatch.field || !mismatch.field->parent || mismatch.field->is_key) return false;
  const std::string field = mismatch.field->text();
  return std::ranges::none_of(kept, [&](std::string_view each) { return overlap(each, field); });
}

}  // namespace

RequestSearch::RequestSearch(const rego::Outline& outline, bool changes_requests)
    : agent_(outline.policy()), changes_requests_(changes_requests) {
  if (!changes_requests) return;
  std::set<Value> found;
  for (const rego::ast::Rule& rule : outline.module().rules) {
    if (rule.value) gather(*rule.value, found);
    gather(rule.head, found);
    for (const Term& parameter : rule.parameters) gather(parameter, found);
    for (const rego::ast::Alternative& alternative : rule.alternatives)
      gather(alternative.query, found);
  }
  constants_.assign(found.begin(), found.end());
}

std::vector<diagnosis::Diagnosis> RequestSearch::diagnose(const std::vector<Request>& example) {
  const rego::Policy& policy = agent_.policy();
  steps_ += 1 + policy.program().text.size() / 1024;
  is_exhausted_ |= steps_ > kMaxSteps;
  if (is_exhausted_ || !agent_.admits(std::span(example).first(example.size() - 1))) return {};
  const std::array<std::string_view, 2> path = {"agent_policy", example.back().kind};
  try {
    return diagnosis::diagnose_each(policy, path, example.back().body, agent_.data());
  } catch (const rego::EvaluationError&) {
    return {};  // The agent refuses such a request too.
  }
}

// The likeliest first.
std::vector<Value> RequestSearch::values_for(const Mismatch& mismatch) const {
  const Value& present = mismatch.field->value;
  std::vector<Value> values;
  const auto add = [&](const Value& value) {
    if (present.is(Type::kArray) && value.is(Type::kString)) {
      // Rules often join the arguments, or look for one item.
      values.push_back(list_of(split_at(value.as_string(), ' ')));
      values.push_back(with_item(present, value));
    } else if (value.is_defined() && (!present.is_defined() || value.type() == present.type())) {
      values.push_back(value);
    }
  };
  if (mismatch.kind == Mismatch::Kind::kPattern) {
    add(Value::string(example_of(text_of(mismatch.wanted))));
  } else if (mismatch.kind != Mismatch::Kind::kUnlisted) {
    add(mismatch.wanted);
  }
  const Value& list = mismatch.wanted.is_defined() || !mismatch.wanted_from
                          ? mismatch.wanted
                          : mismatch.wanted_from->value;
  std::ranges::for_each(list.values(), add);
  if (present.is(Type::kBoolean)) add(Value::boolean(!present.is_truthy()));
  if (present.is(Type::kNumber)) add(Value::integer(1000));
  add(Value::array({}));
  // In a large policy, only those that the statement itself names.
  for (const Value& constant : constants_) {
    const std::string_view text = text_of(constant);
    const bool is_named = !text.empty() && mismatch.statement.text.find(text) != text.npos;
    if (is_named || constants_.size() <= kFewConstants) add(constant);
  }
  return values;
}

// Changes one field at a time, each change bringing the request nearer to this definition.
bool RequestSearch::mend(std::vector<Request>& example, size_t definition,
                         diagnosis::Diagnosis found, const Kept& kept) {
  const auto is_free = [&](const Mismatch& mismatch) { return can_change(mismatch, kept); };
  const auto is_fixed = [&](const Mismatch& mismatch) {
    return mismatch.field && !is_free(mismatch);
  };
  for (size_t changes = 0; changes < kMaxChanges; ++changes) {
    const auto mismatch = std::ranges::find_if(found.mismatches, is_free);
    if (mismatch == found.mismatches.end() || std::ranges::any_of(found.mismatches, is_fixed))
      break;
    const std::vector<Value> path = mismatch->field->keys();
    const Value body = example.back().body;
    std::vector<diagnosis::Diagnosis> next;
    for (const Value& value : values_for(*mismatch)) {
      example.back().body = with_part(body, std::span(path).subspan(1), value);
      if (agent_.admits(example)) return true;
      next = diagnose(example);
      // A string that is only more alike is no progress.
      if (!next.empty() && next[definition].distance <= found.distance - 0.5) break;
      next.clear();
      if (is_exhausted_) break;
    }
    if (next.empty()) break;
    found = std::move(next[definition]);
  }
  return false;
}

std::optional<std::vector<Request>> RequestSearch::allowed(std::vector<Request> example,
                                                           const Kept& kept) {
  if (agent_.admits(example)) return example;
  if (!changes_requests_) return std::nullopt;
  const Value original = example.back().body;
  const std::vector<diagnosis::Diagnosis> found = diagnose(example);
  for (size_t definition = 0; definition < found.size(); ++definition) {
    example.back().body = original;
    if (mend(example, definition, found[definition], kept)) return example;
  }
  return std::nullopt;
}

}  // namespace verbatim::policy::audit
