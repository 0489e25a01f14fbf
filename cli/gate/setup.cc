#include "gate/authority/setup.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "base/escape.h"
#include "base/file.h"
#include "cli/gate/commands.h"
#include "gate/authority/hook.h"

namespace verbatim::cli {
namespace {

struct InitArguments {
  GateArguments gate;
  std::string approvers;
  std::optional<std::string> threshold;
  std::optional<std::string> audience;
  std::optional<std::string> format;
};

Exit run_init(const InitArguments& arguments) {
  const std::string format = arguments.format.value_or("2");
  if (format != "1" && format != "2") throw BadInput("usage", "--format is 1 or 2");
  const gate::Approvers approvers =
      load_approvers(arguments.approvers, arguments.threshold.value_or("1"));
  const std::string root =
      gate::create_gate(arguments.gate.folder, approvers, arguments.audience.value_or("default"),
                        format == "1" ? gate::Format::kOne : gate::Format::kTwo,
                        std::filesystem::read_symlink("/proc/self/exe"));
  arguments.gate.print(
      {{"root", root}, {"threshold", approvers.threshold}, {"approvers", approvers.people()}},
      fmt::format("made a gate in {}, where a change needs {} of {} approvers\nroot {}",
                  printable(arguments.gate.folder), approvers.threshold, approvers.people(), root));
  return Exit::kYes;
}

struct CloneArguments {
  GateArguments gate;
  std::string url;
  std::string pin;
};

Exit run_clone(const CloneArguments& arguments) {
  const std::string root = gate::clone_gate(arguments.url, arguments.gate.folder, arguments.pin);
  arguments.gate.print({{"root", root}}, fmt::format("{} follows the gate {}",
                                                     printable(arguments.gate.folder), root));
  return Exit::kYes;
}

// Without a name from the server, all who share its account would pass for one proposer.
std::string authenticated_identity() {
  for (const std::string& variable : {std::string(gate::kIdentityVariable), {"REMOTE_USER"}}) {
    if (const char* identity = std::getenv(variable.c_str())) return identity;
  }
  throw gate::Refusal("no_identity", fmt::format("the server must set {} or REMOTE_USER to the "
                                                 "pusher's authenticated name",
                                                 gate::kIdentityVariable));
}

Exit run_hook(const std::string& folder) {
  const std::string identity = authenticated_identity();
  const std::string updates = read_file("-", gate::kMaxRecordSize);
  gate::Gate gate(folder, {.offline = true, .objects = gate::Repository::Objects::kAlsoPushed});
  check_push(gate, updates, identity, verifier::current_time());
  return Exit::kYes;
}

}  // namespace

void add_gate_init(Command parent) {
  Command command = parent.subcommand("init", "Make a gate: a bare Git repository with its hook");
  InitArguments& arguments = command.state(or_refuse<run_init, InitArguments>);
  command.required("DIR", arguments.gate.folder, "A new or empty folder");
  command.required("--approvers", arguments.approvers,
                   "A file in OpenSSH's allowed-signers format");
  command.optional("--threshold", arguments.threshold, "M",
                   "How many people must approve a change; by default, 1");
  command.optional("--audience", arguments.audience, "NAME",
                   "Who relies on this gate, such as production; by default, default");
  command.optional("--format", arguments.format, "N",
                   "1 for a gate that version 0.1.0 can read; by default, 2");
  command.flag("--json", arguments.gate.json, "Print a line of JSON");
}

void add_gate_clone(Command parent) {
  Command command = parent.subcommand("clone", "Make a checked copy that works with a remote gate");
  CloneArguments& arguments = command.state(or_refuse<run_clone, CloneArguments>);
  command.required("URL", arguments.url, "Anything that git can fetch from");
  command.required("DIR", arguments.gate.folder, "A new or empty folder");
  command.required("--pin", arguments.pin, "The gate's root, from someone whom you trust");
  command.flag("--json", arguments.gate.json, "Print a line of JSON");
}

void add_gate_hook(Command parent) {
  Command command = parent.subcommand("hook", "Judge a push, as a server's pre-receive hook");
  command.required("DIR", command.state(or_refuse<run_hook, std::string>), "The gate");
}

}  // namespace verbatim::cli
