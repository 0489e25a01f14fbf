#include "cli/commands.h"
#include "cli/gate/commands.h"
#include "cli/gate/mcp/arguments.h"
#include "cli/hand_over.h"

namespace verbatim::cli {

void add_gate(Command program) {
  Command gate =
      program.subcommand("gate", "Trust a digest only when people have approved what it means");
  add_gate_init(gate);
  add_gate_clone(gate);
  add_gate_propose(gate);
  add_gate_withdraw(gate);
  add_gate_review(gate);
  add_gate_approve(gate);
  add_gate_accept(gate);
  add_gate_status(gate);
  add_gate_check(gate);
  add_gate_export(gate);
  add_gate_hook(gate);
}

// The server is another program, so that the code which approves and accepts is not in its process.
void add_mcp(Command program) {
  McpArguments::declare(program, [](const McpArguments& arguments) -> Exit {
    hand_over_to("verbatim-mcp", arguments.command_line);
  });
}

}  // namespace verbatim::cli
