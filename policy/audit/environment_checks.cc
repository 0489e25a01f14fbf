#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "policy/audit/checks.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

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

bool is_listed(const Trial& trial, std::string_view name) {
  return std::ranges::any_of(
      trial.create()["OCI"]["Process"]["Env"].values(),
      [&](const rego::Value& entry) { return variable_name(text_of(entry)) == name; });
}

void check_dangerous_names(Trial& trial, const Pattern& pattern) {
  for (const std::string_view name : kDangerousNames) {
    if (is_listed(trial, name)) continue;
    for (const std::string& entry :
         candidate_entries(pattern.expanded, regex::Form().text(name).text("=").anything())) {
      if (trial.claim("env_dangerous_name", allowed_by(entry, pattern), trial.with_entry(entry)))
        return;
    }
  }
}

void check_presence_and_order(Trial& trial) {
  std::vector<std::string> entries = trial.environment();
  if (entries.empty()) return;
  trial.claim("env_optional", "an empty environment is allowed", trial.with_environment({}));
  entries.push_back(entries[0]);
  trial.claim("env_repeatable", quote_start(entries[0]) + " is allowed twice",
              trial.with_environment(entries));
  entries.pop_back();
  if (entries.size() < 2) return;
  std::ranges::reverse(entries);
  trial.claim("env_reorderable", "the reverse order is allowed", trial.with_environment(entries));
}

void check_anchors(Trial& trial, const Pattern& pattern) {
  for (const std::string& entry : padded_examples(pattern.expanded, "LD_PRELOAD=/x.so ")) {
    if (trial.claim("pattern_unanchored", allowed_by(entry, pattern), trial.with_entry(entry)))
      return;
  }
}

std::optional<Addable> addable_by(const Trial& trial, const Pattern& pattern) {
  regex::Form form;
  for (std::string& entry :
       candidate_entries(pattern.expanded, form.anything().text("=").anything())) {
    if (!is_listed(trial, variable_name(entry)) && trial.admits(trial.with_entry(entry))) {
      return {{pattern.listed, std::move(entry)}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Addable> check_environment(Trial& trial, std::span<const Pattern> patterns) {
  check_presence_and_order(trial);
  std::vector<Addable> addable;
  for (const Pattern& pattern : patterns) {
    check_anchors(trial, pattern);
    check_dangerous_names(trial, pattern);
    if (std::optional<Addable> found = addable_by(trial, pattern)) addable.push_back(*found);
  }
  if (addable.empty()) return addable;
  // Of the default patterns, this is the one that can send a program elsewhere.
  const auto service = std::ranges::find_if(addable, [](const Addable& each) {
    return variable_name(each.example).ends_with("_SERVICE_HOST");
  });
  const std::string& example = (service == addable.end() ? addable[0] : *service).example;
  trial.claim("env_addable", quote_start(example) + " is allowed", trial.with_entry(example));
  return addable;
}

}  // namespace verbatim::policy::audit
