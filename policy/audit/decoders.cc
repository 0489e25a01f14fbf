#include "policy/audit/decoders.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/utf8.h"
#include "policy/harden/known_rules.h"
#include "policy/policy_data.h"
#include "policy/rego/value_json.h"

namespace verbatim::policy::audit {
namespace {

constexpr std::string_view kMarker = "policy_data := ";

std::optional<std::string> hidden_character(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const utf8::Character character = utf8::decode(text.substr(at));
    const bool is_layout = text[at] == '\n' || text[at] == '\t' || text.substr(at, 2) == "\r\n";
    // In a string, whitespace is data, and the variables' table shows it.
    const bool is_wide_space = character.size > 1 && utf8::is_white_space(character.code);
    if (is_invisible(character.code) && !is_layout && !is_wide_space) {
      return fmt::format("policy {}: {} does not show in an editor, or changes what it shows",
                         line_and_column(text, at), quote(text.substr(at, character.size)));
    }
    at += character.size;
  }
  return std::nullopt;
}

}  // namespace

// Tools find the data by its marker, and read the rest of the text as JSON.
std::optional<std::string> other_policy_data(const rego::Outline& outline) {
  const std::string_view text = outline.text();
  const rego::ast::Rule* rule = data_rule_of(outline);
  if (rule == nullptr) return std::nullopt;
  for (size_t at = text.find(kMarker); at != text.npos; at = text.find(kMarker, at + 1)) {
    if (at == rule->head.where.begin) continue;
    return fmt::format(
        "policy {}: a tool that searches for {} may find this, which is not the rule",
        line_and_column(text, at), quote(kMarker));
  }
  const std::string_view json = text.substr(rule->value->where.begin);
  try {
    Json::parse(json);
    if (rego::parse_json(json) == policy_data_of(outline.policy())) return std::nullopt;
  } catch (const BadInput& error) {
    return fmt::format("policy_data is not strict JSON: counting from its brace, {}", error.what());
  }
  return "policy_data has another value as JSON than as Rego";
}

std::vector<std::string> decoder_differences(const rego::Outline& outline) {
  std::vector<std::string> found;
  for (const auto& difference : {hidden_character(outline.text()), other_policy_data(outline)}) {
    if (difference) found.push_back(*difference);
  }
  return found;
}

}  // namespace verbatim::policy::audit
