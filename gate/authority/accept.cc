#include "gate/authority/accept.h"

#include <fmt/core.h>

#include <array>
#include <set>

#include "gate/authority/approve.h"
#include "gate/inbox.h"
#include "gate/refusal.h"

namespace verbatim::gate {
namespace {

using enum Outcome;

Answer already_accepted(const Transition& transition) {
  return {kAlreadyAccepted, fmt::format("{}, at {}", transition.request.summary(),
                                        verifier::format_time(transition.accepted_at))};
}

Answer precondition_failed(const Request& request, const State& state) {
  return {kPreconditionFailed,
          fmt::format("it follows {}, but the gate is now at {}; propose it again",
                      request.predecessor, state.head())};
}

// Leaves one for each person who signed the right review.
void keep_those_that_count(Approvals& approvals, const Review& review) {
  std::set<std::string> people;
  std::erase_if(approvals.valid, [&](const ValidApproval& approval) {
    try {
      check_review(approval, review);
    } catch (const Refusal& refusal) {
      approvals.ignored.push_back(refusal);
      return true;
    }
    return !people.insert(approval.signer.person()).second;
  });
}

std::string write_acceptance(Gate& gate, const Proposal& proposal,
                             const std::vector<ValidApproval>& approvals, Time now) {
  Files files = files_of(proposal);
  files["acceptance.json"] = text_of(Acceptance{now, new_nonce()});
  for (size_t i = 0; i < approvals.size(); ++i) {
    add_files(approvals[i].stored, approval_stem(i), files);
  }
  Repository& repository = gate.repository();
  std::string commit =
      repository.write_commit(files, gate.state().commit(), message_of(proposal.request));
  // A commit that did not replay would stop the gate for good.
  check_step(repository, repository.commit(commit), gate.state());
  return commit;
}

Answer move_authority(Gate& gate, const Request& request, const std::string& commit) {
  const Delivery delivery = gate.move(std::string(kAuthorityRef), gate.state().commit(), commit);
  const bool is_done = delivery.result == Delivery::Result::kDone;
  if (is_done && !gate.has_remote()) return {kAccepted, request.summary()};
  try {
    gate.refresh();
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    if (is_done) {
      return {kAccepted, fmt::format("{}; but this copy is behind: {}", request.summary(), cause)};
    }
    return {kIndeterminate, fmt::format("{}; accept it again to find out", cause)};
  }
  if (const Transition* transition = gate.state().find(request.id())) {
    return transition->commit == commit ? Answer{kAccepted, request.summary()}
                                        : already_accepted(*transition);
  }
  if (gate.state().head() != request.predecessor) return precondition_failed(request, gate.state());
  if (delivery.result == Delivery::Result::kDeclined) return {kDeclined, delivery.git.complaint()};
  // The update may still be on its way, or another's may hold the lock.
  return {kIndeterminate, fmt::format("the ref has not moved yet ({}); accept it again to find out",
                                      delivery.git.complaint())};
}

}  // namespace

std::string_view name_of(Outcome outcome) {
  constexpr std::array kNames = {"ACCEPTED",     "ALREADY_ACCEPTED", "PRECONDITION_FAILED",
                                 "NOT_APPROVED", "DECLINED",         "INDETERMINATE"};
  return kNames.at(static_cast<size_t>(outcome));
}

Answer accept(Gate& gate, const std::string& id, Time now, Renderer renderer) {
  const State& state = gate.state();
  if (const Transition* transition = state.find(id)) return already_accepted(*transition);
  const Request request = find_waiting(gate.repository(), id).request;
  if (request.predecessor != state.head()) return precondition_failed(request, state);

  const Proposal proposal = find_open_proposal(gate, id);
  Approvals approvals = read_approvals(gate, request, now);
  keep_those_that_count(approvals, renderer(proposal, state));
  Answer answer =
      approvals.valid.size() < state.approvers.threshold
          ? Answer{kNotApproved, fmt::format("it has {} of the {} approvals that it needs",
                                             approvals.valid.size(), state.approvers.threshold)}
          : move_authority(gate, request, write_acceptance(gate, proposal, approvals.valid, now));
  answer.ignored = std::move(approvals.ignored);
  return answer;
}

}  // namespace verbatim::gate
