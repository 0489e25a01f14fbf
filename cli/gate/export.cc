#include <fmt/core.h>

#include <filesystem>

#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "cli/gate/commands.h"
#include "gate/trustee.h"

namespace verbatim::cli {
namespace {

struct ExportArguments {
  GateArguments gate;
  std::optional<std::string> trustee;
};

void write_trustee_files(const gate::State& state, const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) {
    throw BadInput("cannot_write",
                   fmt::format("{}: cannot write: {}", quote(folder.string()), error.message()));
  }
  for (const auto& [name, text] : trustee_files(state)) {
    write_file(folder / name, text);
    print_message("wrote " + printable((folder / name).string()));
  }
}

Exit run_export(const ExportArguments& arguments) {
  const gate::Gate gate = arguments.gate.open();
  if (arguments.trustee) write_trustee_files(gate.state(), *arguments.trustee);
  for (const auto& [name, revision] : gate.state().workloads) {
    arguments.gate.print(
        json_of(revision),
        fmt::format("{}\n  SNP HOST_DATA   {}\n  TDX MRCONFIGID  {}", name,
                    to_hex(revision.host_data()), to_hex(revision.mr_config_id())));
  }
  if (gate.state().workloads.empty()) print_message("the gate trusts no workload");
  return Exit::kYes;
}

}  // namespace

void add_gate_export(Command parent) {
  Command command = parent.subcommand("export", "Print the digests that are trusted");
  ExportArguments& arguments = command.state(or_refuse<run_export, ExportArguments>);
  arguments.gate.declare(command);
  arguments.gate.declare_offline(command);
  command.optional("--trustee", arguments.trustee, "FOLDER",
                   "Also write Trustee's reference values, and the rules that compare them");
}

}  // namespace verbatim::cli
