#include "cli/commands.h"
#include "cli/output.h"
#include "cli/replay.h"

namespace verbatim::cli {
namespace {

Exit eval(const Replay::Arguments& arguments) { return Replay(arguments).decide_all(print_result); }

}  // namespace

void add_eval(Command program) {
  Command command = program.subcommand("eval", "Decide each request of a log as the agent would");
  command.state(eval).declare(command);
}

}  // namespace verbatim::cli
