// Loading libcurl would slow every command's start, and `verbatim` is to hold no code that uses the
// network. So the work is done by another program, which is kept beside this one.

#include "cli/commands.h"
#include "cli/hand_over.h"
#include "cli/trust_arguments.h"

namespace verbatim::cli {
namespace {

Exit hand_over(const FetchArguments& arguments) {
  hand_over_to("verbatim-fetch", arguments.command_line);
}

}  // namespace

void add_collateral(Command program) { FetchArguments::declare(program, hand_over); }

}  // namespace verbatim::cli
