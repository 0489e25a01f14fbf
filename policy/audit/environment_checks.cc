#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "base/utf8.h"
#include "policy/audit/host_checks.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
constexpr std::string_view kDangerousNames[] = {"LD_PRELOAD",
                                                "LD_LIBRARY_PATH",
                                                "LD_AUDIT",
                                                "GCONV_PATH",
                                                "PATH",
                                                "HOME",
                                                "BASH_ENV",
                                                "ENV",
                                                "NODE_OPTIONS",
                                                "NODE_PATH",
                                                "PYTHONPATH",
                                                "PYTHONHOME",
                                                "PERL5OPT",
                                                "RUBYOPT",
                                                "JAVA_TOOL_OPTIONS",
                                                "CLASSPATH",
                                                "DOTNET_STARTUP_HOOKS",
                                                "OPENSSL_CONF",
                                                "SSL_CERT_FILE",
                                                "SSL_CERT_DIR",
                                                "HTTP_PROXY",
                                                "HTTPS_PROXY",
                                                "http_proxy",
                                                "https_proxy"};

bool is_listed(const SimulatedHost& host, std::string_view name) {
  return std::ranges::any_of(
      host.create()["OCI"]["Process"]["Env"].values(),
      [&](const rego::Value& entry) { return variable_name(text_of(entry)) == name; });
}

void claim_first(SimulatedHost& host, FindingType type, const std::vector<std::string>& entries,
                 const Pattern& pattern) {
  for (const std::string& entry : entries) {
    if (type == kEnvDangerousName && is_listed(host, variable_name(entry))) continue;
    if (host.claim(type, allowed_by(entry, pattern), host.with_entry(entry),
                   {.subject = pattern.listed})) {
      return;
    }
  }
}

void check_presence_and_order(SimulatedHost& host) {
  std::vector<std::string> entries = host.environment();
  if (entries.empty()) return;
  host.claim(kEnvOptional, "an empty environment is allowed", host.with_environment({}));
  entries.push_back(entries[0]);
  host.claim(kEnvRepeatable, quote_start(entries[0]) + " is allowed twice",
             host.with_environment(entries));
  entries.pop_back();
  if (entries.size() < 2) return;
  std::ranges::reverse(entries);
  host.claim(kEnvReorderable, "the reverse order is allowed", host.with_environment(entries));
}

std::vector<Addable> addable_by(const SimulatedHost& host,
                                std::span<const PatternEntries> patterns) {
  const auto each_first = [&](const auto& is_wanted) {
    std::vector<Addable> found;
    for (const PatternEntries& entries : patterns) {
      const auto first = std::ranges::find_if(entries.plain, [&](const std::string& entry) {
        return !is_listed(host, variable_name(entry)) && is_wanted(entry);
      });
      if (first != entries.plain.end()) found.push_back({entries.pattern.listed, *first});
    }
    return found;
  };
  // Usually one request can show them all.
  std::vector<Addable> all = each_first([](const std::string&) { return true; });
  std::vector<std::string> entries = host.environment();
  for (const Addable& addable : all) entries.push_back(addable.example);
  if (all.empty() || host.admits(host.with_environment(entries))) return all;
  return each_first([&](const std::string& entry) { return host.admits(host.with_entry(entry)); });
}

// The `key` of each `x := replace(y, "$(key)", policy_data.common.key)`, since releases differ.
std::vector<std::string_view> keys_replaced(const rego::Outline& outline) {
  using Kind = rego::ast::Term::Kind;
  std::vector<std::string_view> keys;
  for (const rego::ast::Rule& rule : outline.module().rules) {
    if (rule.head.name != "allow_var" || rule.alternatives.empty()) continue;
    for (const rego::ast::Statement& statement : rule.alternatives[0].query) {
      if (!statement.term.is_assignment()) continue;
      const rego::ast::Term& call = statement.term.parts[1];
      if (call.is(Kind::kCall) && call.parts.size() == 4 && call.parts[3].is(Kind::kField)) {
        keys.push_back(call.parts[3].name);
      }
    }
  }
  return keys;
}

}  // namespace

bool is_dangerous_name(std::string_view name) {
  return std::ranges::count(kDangerousNames, utf8::trim(name)) > 0;
}

PatternEntries::PatternEntries(Pattern of)
    : pattern(std::move(of)),
      padded(padded_examples(pattern.expanded, "LD_PRELOAD=/x.so ")),
      plain(candidate_entries(pattern.expanded, regex::Form().anything().text("=").anything())) {
  for (const std::string_view name : kDangerousNames) {
    std::ranges::move(
        candidate_entries(pattern.expanded, regex::Form().text(name).text("=").anything()),
        std::back_inserter(dangerous));
  }
}

std::vector<Pattern> environment_patterns(const rego::Outline& outline,
                                          const model::PolicyData& policy_data) {
  const std::vector<std::string_view> keys = keys_replaced(outline);
  std::vector<Pattern> patterns;
  for (const std::string& listed : policy_data.request_defaults.environment_patterns) {
    std::string expanded = listed;
    for (const std::string_view key : keys) {
      expanded = replaced(expanded, fmt::format("$({})", key), policy_data.common.text(key));
    }
    patterns.push_back({listed, std::move(expanded)});
  }
  return patterns;
}

std::vector<Addable> check_environment(SimulatedHost& host,
                                       std::span<const PatternEntries> patterns) {
  check_presence_and_order(host);
  for (const PatternEntries& entries : patterns) {
    claim_first(host, kPatternUnanchored, entries.padded, entries.pattern);
    claim_first(host, kEnvDangerousName, entries.dangerous, entries.pattern);
  }
  // Rules of the user's own may allow what no pattern names.
  const auto has_dangerous = [](const PatternEntries& each) { return !each.dangerous.empty(); };
  if (const std::string preload = "LD_PRELOAD=/x.so";
      std::ranges::none_of(patterns, has_dangerous)) {
    host.claim(kEnvDangerousName, quote(preload) + " is allowed", host.with_entry(preload));
  }
  std::vector<Addable> addable = addable_by(host, patterns);
  if (addable.empty()) return addable;
  // Of the default patterns, this is the one that can send a program elsewhere.
  const auto service = std::ranges::find_if(addable, [](const Addable& each) {
    return variable_name(each.example).ends_with("_SERVICE_HOST");
  });
  const std::string& example = (service == addable.end() ? addable[0] : *service).example;
  host.claim(kEnvAddable, quote_start(example) + " is allowed", host.with_entry(example));
  return addable;
}

}  // namespace verbatim::policy::audit
