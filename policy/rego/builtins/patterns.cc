// Regular expressions. An invalid pattern is undefined, so `not regex.match(invalid, x)` holds.

#include "policy/rego/builtins/builtins.h"

namespace verbatim::rego {
namespace {

// The host can have a say in patterns, so the cache is bounded and compiling costs steps.
constexpr size_t kMaxCachedPatterns = 512;
constexpr uint64_t kStepsPerPattern = 5'000;
constexpr uint64_t kStepsPerPatternByte = 100;

Value is_match(const Arguments& arguments, BuiltinContext& context) {
  const regex::Regex* pattern = context.regex(arguments[0]);
  if (pattern == nullptr) return {};
  uint64_t steps = 0;
  const bool matches = pattern->is_match(arguments.text(1), &steps);
  context.budget.spend(steps);
  return Value::boolean(matches);
}

std::vector<regex::Regex::Match> find_all(const regex::Regex& pattern, std::string_view text,
                                          size_t limit, BuiltinContext& context) {
  uint64_t steps = 0;
  std::vector<regex::Regex::Match> matches = pattern.find_all(text, limit, &steps);
  context.budget.spend(steps + matches.size() * kStepsPerKeptValue);
  return matches;
}

Value is_valid(const Arguments& arguments, BuiltinContext& context) {
  return Value::boolean(arguments[0].is(Value::Type::kString) &&
                        context.regex(arguments[0]) != nullptr);
}

template <bool kWithGroups>
Value find_n(const Arguments& arguments, BuiltinContext& context) {
  const regex::Regex* pattern = context.regex(arguments[0]);
  if (pattern == nullptr || !arguments.number(2).is_whole()) return {};
  const int64_t limit = arguments.number(2).as_int64().value_or(-1);
  std::vector<Value> results;
  for (const auto& match : find_all(*pattern, arguments.text(1),
                                    limit < 0 ? SIZE_MAX : static_cast<size_t>(limit), context)) {
    std::vector<Value> groups;
    groups.reserve(match.size());
    for (const std::string_view group : match) groups.push_back(arguments[1].substring(group));
    results.push_back(kWithGroups ? Value::array(std::move(groups)) : groups[0]);
  }
  return Value::array(std::move(results));
}

Value split(const Arguments& arguments, BuiltinContext& context) {
  const regex::Regex* pattern = context.regex(arguments[0]);
  if (pattern == nullptr) return {};
  const std::string_view text = arguments.text(1);
  std::vector<Value> parts;
  const char* start = text.begin();
  for (const auto& match : find_all(*pattern, text, SIZE_MAX, context)) {
    parts.push_back(arguments[1].substring({start, match[0].begin()}));
    start = match[0].end();
  }
  parts.push_back(arguments[1].substring({start, text.data() + text.size()}));
  return Value::array(std::move(parts));
}

constexpr Builtin kBuiltins[] = {
    {"regex.find_all_string_submatch_n", "ssn", find_n<true>},
    {"regex.find_n", "ssn", find_n<false>},
    {"regex.is_valid", "*", is_valid},
    {"regex.match", "ss", is_match},
    {"regex.split", "ss", split},
};

}  // namespace

const regex::Regex* BuiltinContext::regex(const Value& pattern) {
  if (const auto cached = regexes_.find(pattern.as_string()); cached != regexes_.end()) {
    cached->second.was_reused = true;
    return cached->second.regex.get();
  }
  budget.spend(kStepsPerPattern + kStepsPerPatternByte * pattern.as_string().size());
  if (regexes_.size() == kMaxCachedPatterns) {
    // Patterns that hold a container's id must not push out those of the policy.
    std::erase_if(regexes_, [](const auto& entry) { return !entry.second.was_reused; });
    for (auto& entry : regexes_) entry.second.was_reused = false;
    if (regexes_.size() > kMaxCachedPatterns / 2) regexes_.clear();
  }
  Cached entry{pattern, regex::Regex::compile(pattern.as_string())};
  return regexes_.emplace(pattern.as_string(), std::move(entry)).first->second.regex.get();
}

std::span<const Builtin> pattern_builtins() { return kBuiltins; }

}  // namespace verbatim::rego
