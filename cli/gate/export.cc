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
  bool guests = false;
  bool insecure_sample_tee = false;
};

void write_trustee_files(const gate::Files& files, const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) {
    throw BadInput("cannot_write",
                   fmt::format("{}: cannot write: {}", quote(folder.string()), error.message()));
  }
  for (const auto& [name, text] : files) {
    write_file(folder / name, text);
    print_message("wrote " + printable((folder / name).string()));
  }
}

void print_workload(const gate::Revision& revision, const gate::State& state,
                    const GateArguments& output) {
  output.print(json_of(revision, state),
               fmt::format("{}{}\n  SNP HOST_DATA   {}\n  TDX MRCONFIGID  {}", revision.name,
                           note_on(revision), to_hex(revision.host_data()),
                           to_hex(revision.mr_config_id())));
}

void print_guest(const gate::TrustedGuest& guest, const gate::State& state,
                 const GateArguments& output) {
  std::string text = "guest " + guest.revision->name + note_on(*guest.revision);
  Json::Array entries;
  for (const verifier::boot::Guest& entry : guest.expected.guests) {
    entries.emplace_back(
        to_json(verifier::boot::Guest{entry.measurement, entry.rtmrs, entry.pcrs}));
    for (const auto& [key, value] : entries.back().object()) {
      text += fmt::format("\n  {:<11}  {}", key, value.is_string() ? value.string() : value.dump());
    }
  }
  Json::Object object = json_of(*guest.revision, state);
  object.emplace_back("measurements", std::move(entries));
  output.print(object, text);
}

Exit run_export(const ExportArguments& arguments) {
  if (arguments.insecure_sample_tee && !arguments.trustee) {
    throw BadInput("usage", "--insecure-sample-tee needs --trustee");
  }
  gate::Gate gate = arguments.gate.open();
  const gate::State& state = gate.state();
  const gate::Time now = verifier::current_time();
  const std::vector<gate::TrustedGuest> guests = trusted_guests(gate, now);
  if (arguments.trustee) {
    using enum gate::SampleTee;
    write_trustee_files(
        trustee_files(state, guests, now,
                      arguments.insecure_sample_tee ? kInsecurelyTrusted : kRefused),
        *arguments.trustee);
  }
  if (arguments.insecure_sample_tee) {
    print_message("warning: with these files, anyone can get the secrets without a TEE");
  }
  size_t workloads = 0;
  for (const gate::Revision* revision : state.trusted_at(now)) {
    if (revision->is_guest()) continue;
    print_workload(*revision, state, arguments.gate);
    ++workloads;
  }
  if (workloads == 0) print_message("the gate trusts no workload");
  if (arguments.guests) {
    for (const gate::TrustedGuest& guest : guests) print_guest(guest, state, arguments.gate);
  } else if (!guests.empty()) {
    print_message("the gate trusts only certain guests, which --guests lists");
  }
  if (state.decides_guests && guests.empty()) print_message("the gate trusts no guest");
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
  command.flag("--guests", arguments.guests, "Also list the guests' measurements");
  command.flag(
      "--insecure-sample-tee", arguments.insecure_sample_tee,
      "Have those rules take Trustee's sample attester, which proves nothing: for tests only");
}

}  // namespace verbatim::cli
