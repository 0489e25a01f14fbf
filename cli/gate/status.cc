#include <fmt/format.h>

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

void print_gate(const gate::State& state, const GateArguments& output) {
  const gate::Approvers& approvers = state.approvers;
  print_item(
      output, "gate",
      {{"root", state.root},
       {"head", state.head()},
       {"commit", state.commit()},
       {"audience", state.audience},
       {"threshold", approvers.threshold}},
      fmt::format("{}\n{:12}for {}; a change needs {} of {} approvers\nhead        {}", state.root,
                  "", state.audience, approvers.threshold, approvers.people(), state.head()));
  for (const gate::Signer& signer : approvers.signers) {
    print_item(output, "approver", {{"name", signer.person()}, {"key", signer.fingerprint()}},
               signer.person() + ' ' + signer.fingerprint());
  }
  for (const gate::Transition& transition : state.history) {
    const std::string time = verifier::format_time(transition.accepted_at);
    const std::vector<std::string>& people = transition.approved_by;
    Json::Object object = json_of(transition.request);
    object.insert(object.end(), {{"accepted_at", time},
                                 {"approved_by", Json::Array(people.begin(), people.end())},
                                 {"commit", transition.commit}});
    print_item(output, "transition", std::move(object),
               fmt::format("{} {} {}; proposed by {}, approved by {}",
                           transition.id.substr(0, kShortId), time, transition.request.summary(),
                           transition.request.proposer, fmt::join(people, ", ")));
  }
}

void print_proposals(gate::Gate& gate, const GateArguments& output) {
  const gate::Inbox inbox = read_inbox(gate.repository());
  for (const Error& error : inbox.ignored) print_message(fmt::format("ignored {}", error.what()));
  for (const gate::Waiting& waiting : inbox.proposals) {
    const gate::Request& request = waiting.request;
    if (gate.state().find(request.id()) != nullptr) continue;
    const bool is_open = request.predecessor == gate.state().head();
    std::set<std::string> people;
    if (is_open) {
      for (const auto& approval : read_approvals(gate, request, verifier::current_time()).valid) {
        people.insert(approval.signer.person());
      }
    }
    Json::Object object = json_of(request);
    object.insert(object.end(), {{"state", is_open ? "open" : "stale"},
                                 {"approved_by", Json::Array(people.begin(), people.end())}});
    print_item(output, "proposal", std::move(object),
               fmt::format("{} {}; proposed by {}; {}", request.id().substr(0, kShortId),
                           request.summary(), request.proposer,
                           is_open ? fmt::format("{} of {} approvals", people.size(),
                                                 gate.state().approvers.threshold)
                                   : "stale"));
  }
}

std::vector<operations::Verified> judge_evidence(const StatusArguments& arguments,
                                                 const gate::State& state) {
  std::vector<operations::Verified> results;
  if (arguments.trust.evidence.empty()) return results;
  arguments.trust.check_files({arguments.expect.file});
  verifier::Context context = arguments.trust.load();
  arguments.expect.load(context, true);
  for (const std::string& file : arguments.trust.evidence) {
    results.push_back(operations::verify_with_gate(verifier::read_evidence(file), context, state));
  }
  return results;
}

Exit run_status(const StatusArguments& arguments) {
  gate::Gate gate = arguments.gate.open();
  const std::vector<operations::Verified> results = judge_evidence(arguments, gate.state());
  print_gate(gate.state(), arguments.gate);
  print_proposals(gate, arguments.gate);

  std::vector<Exit> answers;
  std::set<std::string> running;
  for (size_t i = 0; i < results.size(); ++i) {
    const auto& [verification, names] = results[i];
    const std::string& file = arguments.trust.evidence[i];
    Json::Object object = to_json(verification);
    object.insert(object.begin(),
                  {{"file", file}, {"workloads", Json::Array(names.begin(), names.end())}});
    print_item(arguments.gate, "evidence", std::move(object), to_summary(verification, file));
    answers.push_back(results[i].answer());
    if (answers.back() == Exit::kYes) running.insert(names.begin(), names.end());
  }
  const bool is_insecure = arguments.trust.insecure_trust_root.has_value();
  for (const auto& [name, revision] : gate.state().workloads) {
    const bool is_running = running.contains(name);
    Json::Object object = json_of(revision);
    object.insert(object.end(), {{"running", is_running}, {"insecure_trust_root", is_insecure}});
    print_item(arguments.gate, "workload", std::move(object),
               fmt::format("{} {}: {}", name, to_hex(revision.digest).substr(0, kShortId),
                           !is_running   ? "accepted, and not seen running"
                           : is_insecure ? "running, by INSECURE evidence"
                                         : "running"));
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
