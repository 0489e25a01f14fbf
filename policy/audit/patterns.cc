#include "policy/audit/patterns.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "policy/regex/regex.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

// The shortest examples say little, and miss where a pattern has word boundaries.
constexpr std::string_view kTellingValues[] = {"203.0.113.9", "tcp://203.0.113.9:1",
                                               "udp://203.0.113.9:1"};

}  // namespace

std::string allowed_by(std::string_view entry, const Pattern& pattern) {
  return fmt::format("{} is allowed by {}", quote_start(entry), quote(pattern.listed));
}

bool matches(std::string_view pattern, std::string_view text) {
  const std::unique_ptr<regex::Regex> compiled = regex::Regex::compile(pattern);
  return compiled && compiled->is_match(text);
}

std::string example_of(std::string_view pattern) {
  const std::vector<std::string> found = regex::examples(pattern, regex::Form().anything(), 1);
  return found.empty() ? "" : found[0];
}

std::vector<std::string> candidate_entries(std::string_view pattern, const regex::Form& form) {
  const std::vector<std::string> found = regex::examples(pattern, form, kExamples);
  if (found.empty()) return {};
  std::vector<std::string> entries;
  for (const std::string_view value : kTellingValues) {
    std::string entry = fmt::format("{}={}", variable_name(found[0]), value);
    if (matches(pattern, entry)) entries.push_back(std::move(entry));
  }
  entries.insert(entries.end(), found.begin(), found.end());
  return entries;
}

std::vector<std::string> padded_examples(std::string_view pattern, std::string_view before) {
  std::vector<std::string> texts =
      regex::examples(pattern, regex::Form().text(before).anything(), kExamples);
  // A pattern that ends in `.*$` does not take the line break.
  for (const std::string& text : regex::examples(pattern, regex::Form().anything(), kExamples)) {
    for (const std::string& longer :
         {fmt::format("{}\n{}", before, text), text + "_X=1\nmore", text + "\nmore"}) {
      texts.push_back(longer);
    }
  }
  // A pattern that takes the whole text is anchored, however much it takes.
  const auto part = regex::Regex::compile(pattern);
  const auto whole = regex::Regex::compile(fmt::format(R"(\A(?:{})\z)", pattern));
  std::erase_if(texts, [&](const std::string& text) {
    return !part || !part->is_match(text) || (whole && whole->is_match(text));
  });
  return texts;
}

}  // namespace verbatim::policy::audit
