#include "gate/propose.h"

#include <fmt/core.h>

#include "base/file.h"
#include "cli/gate/commands.h"
#include "cli/source_argument.h"
#include "gate/draft.h"
#include "gate/guest.h"
#include "gate/inbox.h"
#include "manifest/folder.h"
#include "review/waivers.h"

namespace verbatim::cli {
namespace {

using Option = std::optional<std::string>;

struct ProposeArguments {
  GateArguments gate;
  Option name;
  Option source;
  Option workload;
  Option all;
  bool keep_old = false;
  Option keep_old_until;
  Option baseline;
  bool revoke = false;
  bool retire = false;
  Option approvers;
  Option threshold;
  bool upgrade = false;
  Option note;
};

void check_usage(const ProposeArguments& arguments) {
  const bool has_document = (arguments.source || arguments.all) && !arguments.retire;
  const bool needs_name = arguments.source || arguments.revoke || arguments.retire;
  const int kinds = arguments.source.has_value() + arguments.all.has_value() + arguments.revoke +
                    (arguments.retire && !arguments.all) + arguments.approvers.has_value() +
                    arguments.upgrade;
  if (kinds != 1 || (!arguments.all && arguments.name.has_value() != needs_name) ||
      (arguments.threshold && !arguments.approvers)) {
    throw BadInput("usage",
                   "propose one of: NAME SRC; [NAME] --all SRC [--retire]; NAME --revoke; "
                   "NAME --retire; --approvers FILE [--threshold M]; --upgrade");
  }
  if (!has_document && (arguments.workload || arguments.keep_old || arguments.keep_old_until ||
                        arguments.baseline)) {
    throw BadInput("usage",
                   "--workload, --keep-old, --keep-old-until and --baseline are for a new SRC");
  }
  if (arguments.keep_old && arguments.keep_old_until) {
    throw BadInput("usage", "choose --keep-old or --keep-old-until");
  }
  if (arguments.baseline == "-" && (arguments.source == "-" || arguments.all == "-")) {
    throw BadInput("usage", "only one file can be standard input");
  }
}

gate::Rollout rollout_of(const ProposeArguments& arguments) {
  if (!arguments.keep_old_until) return {arguments.keep_old};
  return {true, within("--keep-old-until",
                       [&] { return verifier::parse_time(*arguments.keep_old_until); })};
}

void add_one(const ProposeArguments& arguments, policy::audit::Baseline* baseline,
             gate::Draft& draft) {
  const std::string& name = gate::require_name(*arguments.name);
  const std::string& path = *arguments.source;
  if (manifest::is_folder(path)) {
    return draft.add_workload(name, load_source(path, arguments.workload), baseline);
  }
  const std::string bytes = read_file(path);
  if (!gate::is_guest_file(bytes)) {
    return draft.add_workload(name, load_source(bytes, path, arguments.workload), baseline);
  }
  within(display_name(path), [&] {
    if (arguments.workload) throw BadInput("usage", "this is a guest, and has no --workload");
    draft.add_guest(name, bytes, baseline);
  });
}

void add_all(const ProposeArguments& arguments, policy::audit::Baseline* baseline,
             gate::Draft& draft) {
  const std::string prefix = arguments.name ? gate::require_name(*arguments.name) : "";
  visit_sources(*arguments.all, arguments.workload,
                visitor_for([&](const initdata::Source& source, const initdata::InputFile&) {
                  const std::string name = gate::release_name(source, prefix);
                  if (arguments.retire) return draft.retire_for(name, source);
                  draft.add_workload(name, source, baseline);
                }));
  if (arguments.retire) return;
  if (const size_t count = draft.leave_out_unchanged()) {
    print_message(
        fmt::format("{} of the workloads {} unchanged", count, count == 1 ? "is" : "are"));
  }
}

void add_documents(const ProposeArguments& arguments, gate::Draft& draft) {
  policy::audit::Baseline baseline;
  if (arguments.baseline) {
    const std::string bytes = read_file(*arguments.baseline, gate::kMaxContentSize);
    baseline =
        within(display_name(*arguments.baseline), [&] { return review::read_baseline(bytes); });
  }
  (arguments.all ? add_all : add_one)(arguments, arguments.baseline ? &baseline : nullptr, draft);
  for (const std::string& entry : baseline.remove_unused(std::nullopt)) {
    print_message("warning: the baseline's entry " + entry + " waives nothing here");
  }
}

gate::Proposal draft_from(const ProposeArguments& arguments, gate::Gate& gate) {
  const gate::State& state = gate.state();
  gate::Draft draft(gate.repository(), state, verifier::current_time(), rollout_of(arguments));
  if (arguments.revoke) {
    draft.revoke(*arguments.name);
  } else if (arguments.retire && !arguments.all) {
    draft.retire(*arguments.name);
  } else if (arguments.upgrade) {
    draft.upgrade();
  } else if (arguments.approvers) {
    draft.replace_approvers(
        load_approvers(*arguments.approvers,
                       arguments.threshold.value_or(std::to_string(state.approvers.threshold))));
  } else {
    add_documents(arguments, draft);
  }
  return std::move(draft).finish(arguments.note.value_or(""));
}

Exit run_propose(const ProposeArguments& arguments) {
  check_usage(arguments);
  gate::Gate gate = arguments.gate.open();
  const gate::Request request = propose(gate, draft_from(arguments, gate));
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
      "propose", "Propose workloads or a guest, their revocation, or other approvers");
  ProposeArguments& arguments = command.state(or_refuse<run_propose, ProposeArguments>);
  arguments.gate.declare(command);
  command.optional("NAME", arguments.name, "",
                   "Its name in the gate; with --all, the start of each name");
  command.optional("SRC", arguments.source, "",
                   "Init-data or a policy, in any form; or a guest, from `measure --write-expect`");
  command.optional("--workload", arguments.workload, "NAME", "Which one, if SRC has several");
  command.optional("--all", arguments.all, "SRC",
                   "Every workload of a manifest or a folder, to be accepted whole or not at all");
  command.flag("--keep-old", arguments.keep_old, "Trust the old digest too, until it is retired");
  command.optional("--keep-old-until", arguments.keep_old_until, "TIME",
                   "The same, but no longer than this");
  command.optional("--baseline", arguments.baseline, "FILE",
                   "Ask the approvers to waive these findings, for `verify --strict`");
  command.flag("--revoke", arguments.revoke, "Stop trusting NAME");
  command.flag("--retire", arguments.retire,
               "Stop trusting the old digests of NAME, or of all workloads of --all");
  command.flag("--upgrade", arguments.upgrade, "Take a gate of format 1 to format 2");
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
