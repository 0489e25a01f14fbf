#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"

namespace verbatim::cli {

// Declared by `verbatim`, and again by the `verbatim-mcp` to which it hands its command line.
struct McpArguments {
  std::string root;
  std::optional<std::string> gate;
  std::optional<std::string> gate_pin;
  std::vector<char*> command_line;

  static void declare(Command program, Exit (*run)(const McpArguments&)) {
    Command command = program.subcommand(
        "mcp", "Serve a model over standard input and output: it can read and propose, no more");
    McpArguments& arguments = command.state(run);
    arguments.command_line = command.words();
    command.required("--root", arguments.root, "The only folder whose files the tools can read");
    command.optional("--gate", arguments.gate, "DIR", "The gate, or a clone; inside the root");
    command.optional("--gate-pin", arguments.gate_pin, "HEX",
                     "Its root, or a head that it has had; by default, DIR's own pin");
  }
};

}  // namespace verbatim::cli
