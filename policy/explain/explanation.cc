#include "policy/explain/explanation.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/utf8.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy {
namespace {

using rego::Value;

constexpr size_t kMaxCausesShown = 5;
constexpr size_t kMaxBytesShown = 160;
constexpr size_t kContextShown = 60;

// Part of `text` that has the byte at `focus` in it.
std::string excerpt(std::string_view text, size_t focus, std::string (*escape)(std::string_view)) {
  size_t begin = focus + kContextShown > kMaxBytesShown ? focus - kContextShown : 0;
  while (begin > 0 && begin < text.size() && utf8::is_continuation(text[begin])) --begin;
  size_t end = std::min(begin + kMaxBytesShown, text.size());
  while (end < text.size() && utf8::is_continuation(text[end])) ++end;
  return (begin > 0 ? "..." : "") + escape(text.substr(begin, end - begin)) +
         (end < text.size() ? "..." : "");
}

std::string comparable_text(const Value& value) {
  return value.is(Value::Type::kString) ? std::string(value.as_string()) : rego::to_json(value);
}

// Long values are cut so that both show their first difference.
void add_values(const Cause& cause, std::vector<std::string>& lines) {
  const std::string found = cause.found.is_defined() ? comparable_text(cause.found) : "";
  const std::string wanted = cause.wanted.is_defined() ? comparable_text(cause.wanted) : "";
  const auto focus = static_cast<size_t>(std::ranges::mismatch(found, wanted).in1 - found.begin());
  const auto add = [&](std::string_view label, const Value& value, std::string_view text) {
    if (!value.is_defined()) return;
    lines.push_back(fmt::format(
        "   {:<8} {}", label,
        excerpt(text, focus, value.is(Value::Type::kString) ? verbatim::quote : printable)));
  };
  add("request", cause.found, found);
  add(cause.wanted_is_pattern ? "pattern" : "policy", cause.wanted, wanted);
}

void add_cause(const Cause& cause, size_t number, std::vector<std::string>& lines) {
  const std::string name = cause.name.empty() ? "" : " (" + cause.name + ")";
  lines.push_back(fmt::format("{}. {}{}{}{}", number, cause.field, name,
                              cause.field.empty() ? "" : ": ", cause.problem));
  add_values(cause, lines);
  if (!cause.wanted_from.empty()) {
    const std::string line =
        cause.wanted_line == 0 ? "" : fmt::format("line {}: ", cause.wanted_line);
    lines.push_back(fmt::format("   from     {}{}", line, cause.wanted_from));
  }
  if (!cause.statement.empty()) {
    lines.push_back(
        fmt::format("   rule     line {}, in {}: {}", cause.line, cause.rule, cause.statement));
  }
  std::string others;
  for (const std::string& field : cause.other_fields)
    others += (others.empty() ? "" : ", ") + field;
  if (!others.empty()) lines.push_back("   also on  " + others);
  lines.push_back("   change   " + cause.change);
}

Json cause_json(const Cause& cause) {
  const auto text = [](const std::string& value) { return value.empty() ? Json() : Json(value); };
  const auto line = [](uint32_t value) { return value == 0 ? Json() : Json(value); };
  return Json::Object{
      {"field", text(cause.field)},
      {"name", text(cause.name)},
      {"problem", cause.problem},
      {"request", json_of(cause.found)},
      {"policy", json_of(cause.wanted)},
      {"policy_is_pattern", cause.wanted_is_pattern},
      {"policy_field", text(cause.wanted_from)},
      {"policy_line", line(cause.wanted_line)},
      {"rule", text(cause.rule)},
      {"line", line(cause.line)},
      {"statement", text(cause.statement)},
      {"other_fields", Json::Array(cause.other_fields.begin(), cause.other_fields.end())},
      {"change", cause.change},
  };
}

}  // namespace

std::vector<std::string> lines_of(const Explanation& explanation) {
  std::vector<std::string> lines;
  if (explanation.container) {
    lines.push_back(fmt::format("container {} (policy_data.containers[{}])",
                                quote_start(explanation.container_name), *explanation.container));
  }
  const size_t count = explanation.causes.size();
  for (size_t i = 0; i < std::min(count, kMaxCausesShown); ++i) {
    add_cause(explanation.causes[i], i + 1, lines);
  }
  if (count > kMaxCausesShown) {
    lines.push_back(fmt::format("and {} more; --json lists them all", count - kMaxCausesShown));
  }
  for (const std::string& text : explanation.assumptions) lines.push_back("assumed: " + text);
  for (const std::string& text : explanation.notes) lines.push_back("note: " + text);
  return lines;
}

void add_json(const Explanation& explanation, Json::Object& object) {
  const auto& [container, name, causes, assumptions, notes] = explanation;
  Json::Array listed;
  std::ranges::transform(causes, std::back_inserter(listed), cause_json);
  object.emplace_back("container", container ? Json(name) : Json());
  object.emplace_back("container_index", container ? Json(*container) : Json());
  object.emplace_back("causes", std::move(listed));
  object.emplace_back("assumptions", Json::Array(assumptions.begin(), assumptions.end()));
  object.emplace_back("notes", Json::Array(notes.begin(), notes.end()));
}

}  // namespace verbatim::policy
