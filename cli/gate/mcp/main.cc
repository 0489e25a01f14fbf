// verbatim-mcp: the server, and the commands that its tools run. No other is linked.

#include "cli/commands.h"
#include "cli/gate/commands.h"
#include "cli/gate/mcp/arguments.h"
#include "cli/gate/mcp/server.h"

namespace verbatim::cli {
namespace {

Exit run_server(const McpArguments& arguments) {
  mcp::Workplace workplace = {mcp::Root(arguments.root)};
  if (arguments.gate) workplace.gate = workplace.root.folder_inside(*arguments.gate);
  if (arguments.gate_pin) {
    if (!workplace.gate) throw BadInput("usage", "--gate-pin needs --gate");
    // A wrong pin is the operator's to see, and not the model's.
    const gate::Gate checked(*workplace.gate, {.pin = arguments.gate_pin, .offline = true});
    workplace.gate_pin = arguments.gate_pin;
  }
  mcp::serve(workplace, VERBATIM_VERSION);
  return Exit::kYes;
}

void declare(Command program) {
  McpArguments::declare(program, run_server);
  add_digest(program);
  add_audit(program);
  add_explain(program);
  add_verify(program);
  add_gate_review(program);
  add_gate_status(program);
  add_gate_propose(program);
}

}  // namespace
}  // namespace verbatim::cli

int main(int argc, char** argv) {
  return verbatim::cli::Command::run_program(argc, argv, "verbatim-mcp", VERBATIM_VERSION,
                                             "The program behind `verbatim mcp`.",
                                             verbatim::cli::declare);
}
