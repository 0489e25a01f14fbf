#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "policy/audit/host_checks.h"
#include "policy/audit/hostile_values.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using Arguments = std::vector<std::string>;

constexpr std::string_view kShell = "sh -c id #";

// The rules join arguments with spaces, so the host chooses where to split them.
Arguments arguments_for(std::string_view line) {
  constexpr std::string_view kStart = "sh -c ";
  if (!line.starts_with(kStart)) return split_at(line, ' ');
  return {"sh", "-c", std::string(line.substr(kStart.size()))};
}

// The first of these command lines that is allowed.
std::optional<Arguments> claim_first(SimulatedHost& host, FindingType type,
                                     std::string_view pattern,
                                     const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    Arguments arguments = arguments_for(line);
    const std::string detail = fmt::format("{} is allowed by {}", shown(arguments), quote(pattern));
    if (host.claim(type, detail, host.executing(arguments), {.subject = std::string(pattern)})) {
      return arguments;
    }
  }
  return std::nullopt;
}

// The one request that was tried is denied, but a host may know another.
void note_unconfirmed(SimulatedHost& host, const std::string& listed) {
  host.note(kExecUnconfirmed, listed + " is listed", {.subject = listed});
}

}  // namespace

std::string shown(const std::vector<std::string>& arguments) {
  std::string text;
  for (const std::string& argument : arguments) {
    text += (text.empty() ? "" : ", ") + quote_start(argument);
  }
  return "[" + text + "]";
}

std::string subject_of(const std::vector<std::string>& arguments) {
  return Json(Json::Array(arguments.begin(), arguments.end())).dump();
}

void check_exec(SimulatedHost& host) {
  // The guest's pause image holds no other program.
  if (host.container().is_pause) return;
  const model::RequestDefaults& defaults = host.policy_data().request_defaults;
  std::vector<Arguments> commands = defaults.exec_commands;
  std::ranges::copy(host.container().exec_commands, std::back_inserter(commands));
  std::optional<Arguments> allowed;
  for (const Arguments& command : commands) {
    if (host.claim(kExecCommand, shown(command) + " is allowed", host.executing(command),
                   {.subject = subject_of(command)})) {
      allowed = command;
    } else {
      note_unconfirmed(host, shown(command));
    }
  }
  for (const std::string& pattern : defaults.exec_patterns) {
    std::vector<std::string> lines = regex::examples(pattern, regex::Form().anything(), kExamples);
    std::erase(lines, "");
    if (auto command = claim_first(host, kExecPattern, pattern, lines)) {
      allowed = command;
    } else {
      note_unconfirmed(host, quote(pattern));
    }
    claim_first(host, kPatternUnanchored, pattern, padded_examples(pattern, kShell));
  }
  // A wide pattern, or rules of the user's own, may allow what no list names.
  for (const Arguments& any : any_commands()) {
    if (std::ranges::count(commands, any) > 0) continue;
    if (host.claim(kExecAny, shown(any) + " is allowed", host.executing(any))) {
      allowed = any;
      break;
    }
    if (defaults.exec_patterns.empty()) break;
  }
  const std::string preload = "LD_PRELOAD=/x.so";
  if (!allowed) return;
  host.claim(kExecEnvUnchecked,
             fmt::format("{} is allowed for {}", quote(preload), shown(*allowed)),
             host.executing(*allowed, preload));
}

}  // namespace verbatim::policy::audit
