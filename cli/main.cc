#include "cli/command_line.h"
#include "cli/commands.h"

namespace verbatim::cli {
namespace {

void add_commands(Command program) {
  add_digest(program);
  add_initdata(program);
  add_eval(program);
  add_run(program);
  add_explain(program);
  add_audit(program);
  add_harden(program);
  add_image(program);
  add_pss(program);
  add_inspect(program);
  add_verify(program);
  add_collateral(program);
  add_gate(program);
  add_mcp(program);
  program.footer(
      "SRC is a policy in any form: a manifest, an annotation's value, init-data or Rego.\n"
      "A file named - is standard input. `verbatim COMMAND --help` says more.\n"
      "Exit: 0 yes (allowed, accepted), 1 no (denied, rejected), 2 bad usage or input,\n"
      "3 cannot decide.");
}

}  // namespace
}  // namespace verbatim::cli

int main(int argc, char** argv) {
  return verbatim::cli::Command::run_program(
      argc, argv, "verbatim", VERBATIM_VERSION,
      "What you measured is what runs: policies and attestation for Kata confidential containers.",
      verbatim::cli::add_commands);
}
