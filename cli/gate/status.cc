#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/hex.h"
#include "cli/gate/commands.h"
#include "cli/gate/expect_arguments.h"
#include "cli/trust_arguments.h"
#include "gate/inbox.h"
#include "operations/verify_with_gate.h"
#include "verifier/render.h"

namespace verbatim::cli {
namespace {

constexpr size_t kShortId = 16;

struct StatusArguments {
  GateArguments gate;
  TrustArguments trust;
  ExpectArguments expect;
};

void print_item(const GateArguments& output, std::string_view type, Json::Object object,
                std::string_view text) {
  object.emplace(object.begin(), "type", type);
  output.print(object, fmt::format("{:<10}  {}", type, text));
}

struct Accepted {
  gate::Request request;
  gate::Time time;
  std::vector<std::string> approved_by;
};

std::vector<std::string> people_in(const std::vector<gate::ValidApproval>& approvals) {
  std::vector<std::string> people;
  people.reserve(approvals.size());
  for (const gate::ValidApproval& approval : approvals) people.push_back(approval.signer.person());
  return people;
}

void print_gate(const gate::State& state, const GateArguments& output) {
  const gate::Approvers& approvers = state.approvers;
  print_item(
      output, "gate",
      {{"root", state.root},
       {"head", state.head()},
       {"commit", state.commit()},
       {"audience", state.audience},
       {"threshold", approvers.threshold},
       {"format", static_cast<int>(state.format)}},
      fmt::format("{}\n{:12}for {}; a change needs {} of {} approvers\nhead        {}", state.root,
                  "", state.audience, approvers.threshold, approvers.people(), state.head()));
  for (const gate::Signer& signer : approvers.signers) {
    print_item(output, "approver", {{"name", signer.person()}, {"key", signer.fingerprint()}},
               signer.person() + ' ' + signer.fingerprint());
  }
}

void print_transition(const gate::Transition& transition, const Accepted& accepted,
                      const GateArguments& output) {
  const std::string time = verifier::format_time(accepted.time);
  const std::vector<std::string>& people = accepted.approved_by;
  Json::Object object = json_of(accepted.request);
  object.insert(object.end(), {{"accepted_at", time},
                               {"approved_by", Json::Array(people.begin(), people.end())},
                               {"commit", transition.commit},
                               {"head", transition.head}});
  print_item(output, "transition", std::move(object),
             fmt::format("{} {} {}; proposed by {}, approved by {}",
                         transition.id.substr(0, kShortId), time, accepted.request.summary(),
                         accepted.request.proposer, fmt::join(people, ", ")));
}

// As `accept` would find it.
struct Standing {
  std::string_view state;
  std::string text;
  Json note;
  std::vector<std::string> approved_by;
};

Standing standing_of(gate::Gate& gate, const gate::Waiting& waiting) {
  if (why_stale(waiting.request, gate.state())) return {"stale", "stale"};
  try {
    const gate::Proposal proposal = read_open_proposal(gate, waiting);
    const gate::Approvals approvals = read_approvals(gate, proposal, verifier::current_time());
    for (const Error& error : approvals.ignored) {
      print_message(fmt::format("an approval of {} does not count ({}): {}",
                                waiting.request.id().substr(0, kShortId), error.reason(),
                                error.what()));
    }
    std::vector<std::string> people = people_in(approvals.valid);
    std::ranges::sort(people);
    return {"open",
            fmt::format("{} of {} approvals", people.size(), gate.state().approvers.threshold),
            proposal.note, people};
  } catch (const Error& error) {
    if (error.reason() == "cannot_run") throw;
    return {"refused", fmt::format("it cannot be accepted: {}", error.what())};
  }
}

void print_proposals(gate::Gate& gate, const GateArguments& output) {
  const gate::Inbox inbox = read_inbox(gate.repository());
  for (const Error& error : inbox.ignored) print_message(fmt::format("ignored {}", error.what()));
  for (const gate::Waiting& waiting : inbox.proposals) {
    const gate::Request& request = waiting.request;
    if (gate.state().find(request.id()) != nullptr) continue;
    const auto [state, text, note, people] = standing_of(gate, waiting);
    Json::Object object = json_of(request);
    object.insert(object.end(), {{"state", state},
                                 {"approved_by", Json::Array(people.begin(), people.end())},
                                 {"note", note}});
    print_item(output, "proposal", std::move(object),
               fmt::format("{} {}; proposed by {}; {}", request.id().substr(0, kShortId),
                           request.summary(), request.proposer, text));
  }
}

std::vector<operations::VerifiedByGate> judge_evidence(const StatusArguments& arguments,
                                                       gate::Gate& gate) {
  std::vector<operations::VerifiedByGate> results;
  if (arguments.trust.evidence.empty()) return results;
  arguments.trust.check_files({arguments.expect.file});
  verifier::Context context = arguments.trust.load();
  arguments.expect.load(context);
  const operations::GateVerifier verifier(
      gate, context, {.has_own_expectations = arguments.expect.describe_guest()});
  for (const std::string& file : arguments.trust.evidence) {
    results.push_back(verifier.verify(verifier::read_evidence(file)));
  }
  return results;
}

void print_revision(const gate::Revision& revision, const gate::State& state, bool is_running,
                    const StatusArguments& arguments) {
  const bool is_insecure = arguments.trust.insecure_trust_root.has_value();
  Json::Object object = json_of(revision, state);
  object.insert(object.end(), {{"running", is_running}, {"insecure_trust_root", is_insecure}});
  print_item(arguments.gate, revision.is_guest() ? "guest" : "workload", std::move(object),
             fmt::format("{} {}{}: {}", revision.name, to_hex(revision.digest).substr(0, kShortId),
                         note_on(revision),
                         !is_running   ? "accepted, and not seen running"
                         : is_insecure ? "running, by INSECURE evidence"
                                       : "running"));
}

Exit run_status(const StatusArguments& arguments) {
  std::vector<Accepted> accepted;
  gate::GateOptions options = arguments.gate.options;
  options.on_step = [&](const gate::Step& step) {
    accepted.push_back(
        {step.proposal.request, step.acceptance.accepted_at, people_in(step.approvals)});
  };
  gate::Gate gate(arguments.gate.folder, options);
  const gate::State& state = gate.state();
  const std::vector<operations::VerifiedByGate> results = judge_evidence(arguments, gate);
  print_gate(state, arguments.gate);
  for (size_t i = 0; i < accepted.size(); ++i) {
    print_transition(state.history.at(i), accepted[i], arguments.gate);
  }
  print_proposals(gate, arguments.gate);

  std::vector<Exit> answers;
  std::set<const gate::Revision*> running;
  for (size_t i = 0; i < results.size(); ++i) {
    const operations::VerifiedByGate& result = results[i];
    const std::string& file = arguments.trust.evidence[i];
    Json::Object object = {{"file", file}};
    add_names(result, object);
    std::ranges::move(to_json(result.verification), std::back_inserter(object));
    print_item(arguments.gate, "evidence", std::move(object),
               to_summary(result.verification, file));
    answers.push_back(result.answer());
    if (answers.back() == Exit::kYes) running.insert(result.running.begin(), result.running.end());
  }
  for (const gate::Revision* revision : state.trusted_at(verifier::current_time())) {
    print_revision(*revision, state, running.contains(revision), arguments);
  }
  return operations::overall(answers);
}

}  // namespace

void add_gate_status(Command parent) {
  Command command =
      parent.subcommand("status", "Check the whole history; show what is trusted, waits and runs");
  StatusArguments& arguments = command.state(or_refuse<run_status, StatusArguments>);
  arguments.gate.declare(command);
  arguments.gate.declare_offline(command);
  TrustArguments& trust = arguments.trust;
  command.repeated("--evidence", trust.evidence, "FILE",
                   "Of a running guest; repeatable. The options below apply to it, as in `verify`");
  command.repeated("--collateral", trust.collateral, "PATH", "A file or a folder; repeatable");
  command.optional("--at", trust.at, "TIME", "By default, now");
  command.optional("--cache", trust.cache, "FOLDER", "Fetched collateral");
  command.optional("--insecure-trust-root", trust.insecure_trust_root, "FILE",
                   "For simulations only");
  arguments.expect.declare(command);
}

}  // namespace verbatim::cli
