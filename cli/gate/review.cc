#include "gate/review.h"

#include "base/escape.h"
#include "base/file.h"
#include "cli/gate/commands.h"
#include "gate/inbox.h"
#include "gate/notes.h"
#include "review/hunks.h"
#include "review/page.h"

namespace verbatim::cli {
namespace {

struct ReviewArguments {
  GateArguments gate;
  std::string id;
  bool markdown = false;
  bool full = false;
};

struct Shown {
  gate::Review review;
  std::string details;
  std::vector<std::string> remarks;
};

Shown show_open(gate::Gate& gate, const std::string& id, bool in_full) {
  const gate::Proposal proposal = find_open_proposal(gate, id);
  return {render_review(proposal, gate.state()),
          in_full ? render_details(proposal, gate.state()) : "",
          notes_on(proposal, gate, verifier::current_time())};
}

// Another release wrote the signed review, so it is not taken to be safe on a terminal.
Shown show_accepted(gate::Gate& gate, const gate::Transition& transition, bool in_full) {
  gate::Repository& repository = gate.repository();
  // A checkpoint vouches for what is trusted, and not for what these commits hold now.
  const gate::Commit commit = repository.commit(transition.commit);
  const gate::State before = replay(repository, commit.parent);
  gate::Step step = check_step(repository, commit, before);
  if (before.head_after(step.proposal.request) != transition.head) {
    throw gate::Refusal("history_invalid", "the commit of this transition now holds another");
  }
  const gate::ValidApproval& approval = step.approvals.at(0);
  for (const std::string& line : review::lines_in(approval.stored.review)) {
    if (printable(line.substr(0, line.size() - 1)) + '\n' == line) continue;
    throw gate::Refusal("review_unprintable", "the signed review is not plain text");
  }
  if (in_full) read_replaced(repository, before, step.proposal);
  return {{approval.terms.renderer, approval.stored.review},
          in_full ? render_details(step.proposal, before) : ""};
}

Exit run_review(const ReviewArguments& arguments) {
  if (arguments.markdown && arguments.gate.json) {
    throw BadInput("usage", "choose --json or --markdown");
  }
  gate::Gate gate = arguments.gate.open();
  const std::string id = resolve_id(gate, arguments.id);
  const gate::Transition* accepted = gate.state().find(id);
  const auto [review, details, remarks] = accepted != nullptr
                                              ? show_accepted(gate, *accepted, arguments.full)
                                              : show_open(gate, id, arguments.full);
  std::string text = review.text + (details.empty() ? "" : '\n' + details);
  if (!remarks.empty()) {
    review::Page page;
    page.section("Notes, which are not signed");
    for (const std::string& remark : remarks) page.line(review::Page::Mark::kRemark, remark);
    text += '\n' + page.text();
  }
  if (arguments.markdown) {
    write_file("-", review::as_markdown(text) + "\nReview digest: `" + review.digest() + "`\n");
    return Exit::kYes;
  }
  Json::Object object = {{"id", id},
                         {"accepted", accepted != nullptr},
                         {"renderer", review.renderer},
                         {"review_digest", review.digest()},
                         {"review", review.text},
                         {"notes", Json::Array(remarks.begin(), remarks.end())}};
  if (arguments.full) object.emplace_back("details", details);
  arguments.gate.print(object, text + "\nreview digest " + review.digest());
  return Exit::kYes;
}

}  // namespace

void add_gate_review(Command parent) {
  Command command = parent.subcommand(
      "review", "Show what a proposal would change, or the signed review of an accepted one");
  ReviewArguments& arguments = command.state(or_refuse<run_review, ReviewArguments>);
  arguments.gate.declare(command);
  arguments.gate.declare_offline(command);
  declare_id(command, arguments.id);
  command.flag("--full", arguments.full, "Also show each finding and setting, and every new byte");
  command.flag("--markdown", arguments.markdown, "For a pull request");
}

}  // namespace verbatim::cli
