// The two commands that confer trust. The MCP server is built without this file.

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "base/hex.h"
#include "cli/gate/commands.h"
#include "gate/authority/accept.h"
#include "gate/authority/approve.h"
#include "gate/inbox.h"
#include "gate/notes.h"

namespace verbatim::cli {
namespace {

constexpr std::chrono::days kDefaultValidity(7);

struct ApproveArguments {
  GateArguments gate;
  std::string id;
  std::string key;
  std::optional<std::string> review_digest;
  std::optional<std::string> expires;
};

// `yes |` must not be able to approve what nobody has seen.
void ask(const gate::Review& review, const std::vector<std::string>& remarks) {
  print_aside(review.text + "\nreview digest " + review.digest());
  for (const std::string& remark : remarks) print_aside("note: " + remark);
  if (isatty(STDIN_FILENO) != 1) {
    throw BadInput("usage", "there is no terminal to ask on; give the review's --review-digest");
  }
  print_aside("\nApprove this change? Type yes:");
  std::string answer;
  if (!std::getline(std::cin, answer) || answer != "yes") {
    throw gate::Refusal("not_confirmed", "nothing was signed");
  }
}

Exit run_approve(const ApproveArguments& arguments) {
  std::optional<gate::Time> expires;
  if (arguments.expires) {
    expires = within("--expires", [&] { return verifier::parse_time(*arguments.expires); });
  }
  gate::Gate gate = arguments.gate.open();
  const gate::Proposal proposal = find_open_proposal(gate, resolve_id(gate, arguments.id));
  const gate::Request& request = proposal.request;
  const gate::Review review = render_review(proposal, gate.state());
  if (!arguments.review_digest) {
    ask(review, notes_on(proposal, gate, verifier::current_time()));
  } else if (within("--review-digest", [&] { return from_hex(*arguments.review_digest); }) !=
             from_hex(review.digest())) {
    throw gate::Refusal("review_differs", "this change has another review; read it again");
  }
  const gate::Time now = verifier::current_time();
  const gate::ValidApproval approval =
      approve(gate, request, review, arguments.key, now, expires.value_or(now + kDefaultValidity));
  const std::string until = verifier::format_time(approval.terms.expires);
  arguments.gate.print(
      {{"id", request.id()},
       {"approver", approval.signer.person()},
       {"review_digest", review.digest()},
       {"expires", until}},
      fmt::format("{} approves, until {}: {}", approval.signer.person(), until, request.summary()));
  return Exit::kYes;
}

struct AcceptArguments {
  GateArguments gate;
  std::string id;
};

Exit run_accept(const AcceptArguments& arguments) {
  using enum gate::Outcome;
  std::string id = arguments.id;
  gate::Answer answer = {kIndeterminate};
  Json head;
  try {
    gate::Gate gate = arguments.gate.open();
    id = resolve_id(gate, id);
    answer = accept(gate, id, verifier::current_time());
    if (const gate::Transition* transition = gate.state().find(id)) head = transition->head;
  } catch (const CannotDecide& error) {
    // An earlier attempt may have got through, and only the remote can tell.
    if (error.reason() != "remote_unreadable") throw;
    answer.message = error.what();
  }
  Json::Array ignored;
  for (const Error& error : answer.ignored) {
    print_message(fmt::format("an approval does not count ({}): {}", error.reason(), error.what()));
    ignored.emplace_back(Json::Object{{"reason", error.reason()}, {"message", error.what()}});
  }
  arguments.gate.print({{"id", id},
                        {"outcome", name_of(answer.outcome)},
                        {"message", answer.message},
                        {"ignored", std::move(ignored)},
                        {"head", head}},
                       fmt::format("{}: {}", name_of(answer.outcome), answer.message));
  if (answer.outcome == kIndeterminate) return Exit::kCannotDecide;
  return answer.outcome == kAccepted ? Exit::kYes : Exit::kNo;
}

}  // namespace

void add_gate_approve(Command parent) {
  Command command = parent.subcommand("approve", "Read a proposal's review, and sign it");
  ApproveArguments& arguments = command.state(or_refuse<run_approve, ApproveArguments>);
  arguments.gate.declare(command);
  declare_id(command, arguments.id);
  command.required("--key", arguments.key,
                   "A private SSH key, or the public half of one that ssh-agent holds");
  command.optional("--review-digest", arguments.review_digest, "HEX",
                   "Of a review that you have read; nothing is asked then");
  command.optional("--expires", arguments.expires, "TIME",
                   "When the approval can no longer be used; by default, in 7 days");
}

void add_gate_accept(Command parent) {
  Command command = parent.subcommand("accept", "Check an approved proposal again, and trust it");
  AcceptArguments& arguments = command.state(or_refuse<run_accept, AcceptArguments>);
  arguments.gate.declare(command);
  declare_id(command, arguments.id);
  command.footer(
      "Exit: 0 ACCEPTED; 1 ALREADY_ACCEPTED, PRECONDITION_FAILED, NOT_APPROVED or DECLINED;\n"
      "3 INDETERMINATE. Trying again is always safe.");
}

}  // namespace verbatim::cli
