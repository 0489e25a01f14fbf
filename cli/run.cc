#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "agent-shim/environment.h"
#include "base/error.h"
#include "base/escape.h"
#include "cli/commands.h"
#include "cli/home.h"
#include "cli/output.h"
#include "cli/replay.h"

namespace verbatim::cli {
namespace {

struct Arguments {
  Replay::Arguments replay;
  std::vector<std::string> command;
};

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

[[noreturn]] void execute(const policy::Request& request, const std::vector<std::string>& command) {
  policy::Process process = policy::process_of(request);
  std::vector<std::string> environment = shim::exact_environment(process.environment);
  add_missing_home(environment, process.uid);

  if (!command.empty()) process.arguments = command;
  if (process.arguments.empty())
    throw BadInput("no_program", "Args is empty; give a command after --");
  for (size_t i = 0; i < process.arguments.size(); ++i) {
    if (process.arguments[i].find('\0') == std::string::npos) continue;
    throw BadInput("argument_nul", fmt::format("entry {} of Args contains a NUL byte", i + 1));
  }

  // execvp searches the PATH of `environ`, which must be the request's and not the caller's.
  const std::vector<char*> argv = pointers_to(process.arguments);
  std::vector<char*> envp = pointers_to(environment);
  char** const callers = std::exchange(environ, envp.data());
  execvp(process.arguments[0].c_str(), argv.data());
  const int cause = errno;
  environ = callers;
  throw BadInput("cannot_execute", fmt::format("cannot run {} with this request's environment: {}",
                                               quote_start(process.arguments[0]),
                                               std::generic_category().message(cause)));
}

Exit run(const Arguments& arguments) {
  Replay replay(arguments.replay);
  std::vector<std::string> results;
  if (replay.decide_all([&](std::string_view line) { results.emplace_back(line); }) != Exit::kYes) {
    for (const std::string& line : results) print_result(line);
    print_message("a request is denied, so nothing runs");
    return Exit::kNo;
  }
  // Standard output now belongs to the process.
  if (arguments.replay.trace || arguments.replay.json) {
    for (const std::string& line : results) print_aside(line);
  }
  const policy::Request& last = replay.last_request();
  return within(replay.place_of(last), [&]() -> Exit { execute(last, arguments.command); });
}

}  // namespace

void add_run(Command program) {
  Command command = program.subcommand(
      "run",
      "If all requests are allowed, become the last one's process, with its exact environment");
  Arguments& arguments = command.state(run);
  arguments.replay.declare(command);
  command.after_dashes(arguments.command);
  command.footer(
      "`verbatim run SRC LOG -- CMD...` runs CMD in place of the request's command. Either runs\n"
      "on this machine, as you and in this folder: only the arguments and the environment come\n"
      "from the request.");
}

}  // namespace verbatim::cli
