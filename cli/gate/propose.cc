#include "gate/propose.h"

#include <fmt/core.h>

#include "cli/gate/commands.h"
#include "cli/source_argument.h"
#include "gate/inbox.h"

namespace verbatim::cli {
namespace {

using Option = std::optional<std::string>;

struct ProposeArguments {
  GateArguments gate;
  Option name;
  Option source;
  Option workload;
  bool revoke = false;
  Option approvers;
  Option threshold;
  Option note;
};

void check_usage(const ProposeArguments& arguments) {
  const int kinds =
      arguments.source.has_value() + arguments.revoke + arguments.approvers.has_value();
  if (kinds != 1 || arguments.name.has_value() == arguments.approvers.has_value() ||
      (arguments.workload && !arguments.source) || (arguments.threshold && !arguments.approvers)) {
    throw BadInput("usage",
                   "propose one of: NAME SRC [--workload NAME]; NAME --revoke; --approvers FILE "
                   "[--threshold M]");
  }
}

gate::Proposal draft_from(const ProposeArguments& arguments, const gate::State& state) {
  if (arguments.revoke) return draft_revocation(state, *arguments.name);
  if (arguments.source) {
    return draft_document(state, *arguments.name,
                          load_source(*arguments.source, arguments.workload));
  }
  const std::string threshold =
      arguments.threshold.value_or(std::to_string(state.approvers.threshold));
  return draft_approvers(state, load_approvers(*arguments.approvers, threshold));
}

Exit run_propose(const ProposeArguments& arguments) {
  check_usage(arguments);
  gate::Gate gate = arguments.gate.open();
  gate::Proposal draft = draft_from(arguments, gate.state());
  draft.note = arguments.note.value_or("");
  const gate::Request request = propose(gate, std::move(draft));
  // The id stands alone, for a shell to capture.
  arguments.gate.print(json_of(request), request.id());
  if (!arguments.gate.json) {
    print_message(fmt::format("{} proposes to {}", request.proposer, request.summary()));
  }
  return Exit::kYes;
}

struct WithdrawArguments {
  GateArguments gate;
  std::string id;
};

Exit run_withdraw(const WithdrawArguments& arguments) {
  gate::Gate gate = arguments.gate.open();
  const std::string id = resolve_id(gate, arguments.id);
  if (withdraw(gate, id) > 0) {
    print_message("the server keeps its approvals, which count if it is proposed again");
  }
  arguments.gate.print({{"id", id}}, "withdrew " + id);
  return Exit::kYes;
}

}  // namespace

void add_gate_propose(Command parent) {
  Command command = parent.subcommand(
      "propose", "Propose a workload's init-data, its revocation, or other approvers");
  ProposeArguments& arguments = command.state(or_refuse<run_propose, ProposeArguments>);
  arguments.gate.declare(command);
  command.optional("NAME", arguments.name, "", "The workload's name in the gate");
  command.optional("SRC", arguments.source, "", "Its init-data or policy, in any form");
  command.optional("--workload", arguments.workload, "NAME", "Which one, if SRC has several");
  command.flag("--revoke", arguments.revoke, "Stop trusting NAME");
  command.optional("--approvers", arguments.approvers, "FILE", "Replace the approvers with these");
  command.optional("--threshold", arguments.threshold, "M", "With them; by default, as it is");
  command.optional("--note", arguments.note, "TEXT", "For the approvers, who see it as a claim");
}

void add_gate_withdraw(Command parent) {
  Command command = parent.subcommand("withdraw", "Remove a proposal that is not accepted");
  WithdrawArguments& arguments = command.state(or_refuse<run_withdraw, WithdrawArguments>);
  arguments.gate.declare(command);
  declare_id(command, arguments.id);
}

}  // namespace verbatim::cli
