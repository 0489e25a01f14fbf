#include "gate/authority/hook.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "gate/admission.h"
#include "gate/authority/approve.h"
#include "gate/inbox.h"
#include "gate/propose.h"
#include "gate/refusal.h"
#include "policy/values.h"

namespace verbatim::gate {
namespace {

struct Update {
  std::string from;
  std::string to;
  std::string ref;

  bool is_deletion() const { return to.find_first_not_of('0') == to.npos; }
};

// Names must match exactly here: Signer::may_be() errs the wrong way for granting a right.
bool is_approver_or_executor(Gate& gate, const std::string& identity) {
  Words names = gate.repository().setting(kExecutorSetting);
  for (const Signer& signer : gate.state().approvers.signers) {
    names.insert(names.end(), signer.names.begin(), signer.names.end());
  }
  return std::ranges::count(names, identity) > 0;
}

void check_proposal(Gate& gate, const Update& update) {
  const Waiting waiting = read_waiting(gate.repository(), update.ref, update.to);
  admit(read_proposal(gate.repository(), waiting.commit), gate.state());
}

void check_new_approval(Gate& gate, const Update& update, Time now) {
  const Proposal proposal = find_open_proposal(gate, update.ref.substr(kApprovalRefs.size(), 64));
  check_review(read_waiting_approval(gate, proposal.request, update.ref, update.to, now),
               render_review(proposal, gate.state()));
}

void check_acceptance(Gate& gate, const Update& update, Time now) {
  // Git moves the ref only if it is still at `from`, so this holds until it has.
  if (update.from != gate.state().commit()) throw Refusal("stale", "the gate has moved on");
  Repository& repository = gate.repository();
  const Step step = check_step(repository, repository.commit(update.to), gate.state());
  // Only a request that came in through a slot has a proposer whom this server authenticated.
  const Proposal proposal = find_open_proposal(gate, step.proposal.request.id());
  if (std::chrono::abs(now - step.acceptance.accepted_at) > kClockSkew) {
    throw Refusal("wrong_time", "its time is not the server's, " + verifier::format_time(now));
  }
  const Review review = render_review(proposal, gate.state());
  for (const ValidApproval& approval : step.approvals) {
    check_review(check_approval(approval.stored, proposal.request, gate.state().approvers, now),
                 review);
  }
}

void check_update(Gate& gate, const Update& update, const std::string& identity, Time now) {
  const bool is_proposal = update.ref.starts_with(kProposalRefs);
  const bool is_approval = update.ref.starts_with(kApprovalRefs);
  if (std::ranges::count(slots_of(identity), update.ref) > 0) {
    if (!update.is_deletion()) check_proposal(gate, update);
  } else if (is_proposal && !update.is_deletion()) {
    throw Refusal("wrong_proposer",
                  fmt::format("this is not one of your slots; {}{}", kIdentityNotice, identity));
  } else if (!is_approver_or_executor(gate, identity)) {
    throw Refusal("not_permitted", identity + " may only make and withdraw its own proposals");
  } else if (update.is_deletion()) {
    if (!is_proposal && !is_approval) throw Refusal("not_permitted", "it cannot be deleted");
  } else if (is_approval) {
    check_new_approval(gate, update, now);
  } else if (update.ref == kAuthorityRef) {
    check_acceptance(gate, update, now);
  } else {
    throw Refusal("not_permitted", "a gate has no such ref");
  }
}

}  // namespace

void check_push(Gate& gate, std::string_view updates, const std::string& identity, Time now) {
  require_identity(identity);
  for (const std::string& line : policy::split_at(updates, '\n')) {
    if (line.empty()) continue;
    const Words words = policy::split_at(line, ' ');
    if (words.size() != 3) throw BadInput("usage", quote_start(line) + " is not \"OLD NEW REF\"");
    within(words[2], [&] { check_update(gate, {words[0], words[1], words[2]}, identity, now); });
  }
}

}  // namespace verbatim::gate
