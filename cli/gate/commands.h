#pragma once

#include <optional>
#include <string>

#include "base/json.h"
#include "cli/command_line.h"
#include "cli/output.h"
#include "gate/gate.h"
#include "gate/refusal.h"
#include "initdata/visit.h"

namespace verbatim::cli {

void add_gate_accept(Command parent);
void add_gate_approve(Command parent);
void add_gate_check(Command parent);
void add_gate_clone(Command parent);
void add_gate_export(Command parent);
void add_gate_hook(Command parent);
void add_gate_init(Command parent);
void add_gate_propose(Command parent);
void add_gate_review(Command parent);
void add_gate_status(Command parent);
void add_gate_withdraw(Command parent);

// What the commands on an existing gate share.
struct GateArguments {
  std::string folder;
  gate::GateOptions options;
  bool json = false;

  void declare(Command command);
  // For a command that only reads.
  void declare_offline(Command command);
  gate::Gate open() const { return gate::Gate(folder, options); }
  void print(const Json::Object& object, std::string_view text) const;
};

void declare_id(Command command, std::string& id);

// Runs `Action`, and makes a refusal of the gate's exit 1.
template <auto Action, typename Arguments>
Exit or_refuse(const Arguments& arguments) {
  try {
    return Action(arguments);
  } catch (const gate::Refusal& refusal) {
    print_message("refused (" + refusal.reason() + "): " + refusal.what());
    return Exit::kNo;
  }
}

// Reads an allowed-signers file, for a threshold given as text.
gate::Approvers load_approvers(const std::string& path, const std::string& threshold);

// Prints warnings, and stops at what cannot be read: a release is whole, or is none.
initdata::SourceVisitor visitor_for(
    std::function<void(const initdata::Source&, const initdata::InputFile&)> visit);

Json::Object json_of(const gate::Request& request);
Json::Object json_of(const gate::Revision& revision, const gate::State& state);
Json until_of(const gate::Revision& revision);
// For an old one, such as " (old, until it is retired)".
std::string note_on(const gate::Revision& revision);

}  // namespace verbatim::cli
