#include <fmt/core.h>

#include "base/escape.h"
#include "policy/audit/checks.h"
#include "policy/policy_data.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using rego::Value;
using Arguments = std::vector<std::string>;

constexpr std::string_view kShell = "sh -c id #";

std::string shown(const Arguments& arguments) {
  std::string text;
  for (const std::string& argument : arguments) {
    text += (text.empty() ? "" : ", ") + quote_start(argument);
  }
  return "[" + text + "]";
}

// The rules join arguments with spaces, so the host chooses where to split them.
Arguments arguments_for(std::string_view line) {
  constexpr std::string_view kStart = "sh -c ";
  if (!line.starts_with(kStart)) return split_at(line, ' ');
  return {"sh", "-c", std::string(line.substr(kStart.size()))};
}

std::vector<Arguments> listed_commands(const Value& settings, const Value& container) {
  std::vector<Arguments> commands;
  for (const Value* list :
       {&settings["allowed_commands"], &settings["commands"], &container["exec_commands"]}) {
    for (const Value& command : list->values()) {
      commands.push_back(command.is_collection() ? texts_of(command)
                                                 : split_at(text_of(command), ' '));
    }
  }
  return commands;
}

// The first of these command lines that is allowed.
std::optional<Arguments> claim_first(Trial& trial, std::string_view id, std::string_view pattern,
                                     const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    const Arguments arguments = arguments_for(line);
    const std::string detail = fmt::format("{} is allowed by {}", shown(arguments), quote(pattern));
    if (trial.claim(id, detail, trial.executing(arguments))) return arguments;
  }
  return std::nullopt;
}

// The one request that was tried is denied, but a host may know another.
void note_unconfirmed(Trial& trial, const std::string& listed) {
  if (!is_pause_container(trial.container()))
    trial.note("exec_unconfirmed", listed + " is listed", {});
}

}  // namespace

void check_exec(Trial& trial) {
  const Value& settings = trial.policy_data()["request_defaults"][kExecProcess];
  std::optional<Arguments> allowed;
  for (const Arguments& command : listed_commands(settings, trial.container())) {
    if (trial.claim("exec_command", shown(command) + " is allowed", trial.executing(command))) {
      allowed = command;
    } else {
      note_unconfirmed(trial, shown(command));
    }
  }
  for (const std::string& pattern : texts_of(settings["regex"])) {
    std::vector<std::string> lines = regex::examples(pattern, regex::Form().anything(), kExamples);
    std::erase(lines, "");
    if (auto command = claim_first(trial, "exec_pattern", pattern, lines)) {
      allowed = command;
    } else {
      note_unconfirmed(trial, quote(pattern));
    }
    claim_first(trial, "pattern_unanchored", pattern, padded_examples(pattern, kShell));
  }
  // Rules of the user's own may allow what no list names.
  const Arguments any = {"sh", "-c", "id"};
  if (!allowed && trial.claim("exec_command", shown(any) + " is allowed", trial.executing(any))) {
    allowed = any;
  }
  const std::string preload = "LD_PRELOAD=/x.so";
  if (!allowed) return;
  trial.claim("exec_env_unchecked",
              fmt::format("{} is allowed for {}", quote(preload), shown(*allowed)),
              trial.executing(*allowed, preload));
}

}  // namespace verbatim::policy::audit
