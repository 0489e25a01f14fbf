#include "gate/review.h"

#include "base/escape.h"
#include "base/file.h"
#include "cli/gate/commands.h"
#include "gate/inbox.h"
#include "review/hunks.h"

namespace verbatim::cli {
namespace {

struct ReviewArguments {
  GateArguments gate;
  std::string id;
  bool markdown = false;
};

// Another release wrote it, so it is not taken to be safe on a terminal.
gate::Review signed_review(gate::Gate& gate, const gate::Transition& transition) {
  gate::Repository& repository = gate.repository();
  const gate::Approval approval =
      read_approval(repository, repository.commit(transition.commit), gate::approval_stem(0));
  for (const std::string& line : review::lines_in(approval.review)) {
    if (printable(line.substr(0, line.size() - 1)) + '\n' == line) continue;
    throw gate::Refusal("review_unprintable", "the signed review is not plain text");
  }
  return {parse_terms(approval.statement, transition.request).renderer, approval.review};
}

Exit run_review(const ReviewArguments& arguments) {
  if (arguments.markdown && arguments.gate.json) {
    throw BadInput("usage", "choose --json or --markdown");
  }
  gate::Gate gate = arguments.gate.open();
  const std::string id = resolve_id(gate, arguments.id);
  const gate::Transition* accepted = gate.state().find(id);
  const gate::Review review = accepted != nullptr
                                  ? signed_review(gate, *accepted)
                                  : render_review(find_open_proposal(gate, id), gate.state());
  if (arguments.markdown) {
    write_file("-", to_markdown(review));
  } else {
    arguments.gate.print({{"id", id},
                          {"accepted", accepted != nullptr},
                          {"renderer", review.renderer},
                          {"review_digest", review.digest()},
                          {"review", review.text}},
                         review.text + "\nreview digest " + review.digest());
  }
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
  command.flag("--markdown", arguments.markdown, "For a pull request");
}

}  // namespace verbatim::cli
