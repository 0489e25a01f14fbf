#include "gate/authority/accept.h"

#include <fmt/core.h>

#include <array>

#include "gate/inbox.h"

namespace verbatim::gate {
namespace {

using enum Outcome;

// Each lost race is another's acceptance, so only a flood of them comes this far.
constexpr size_t kMaxRaces = 100;

Answer already_accepted(Repository& repository, const Transition& transition) {
  const Commit commit = repository.commit(transition.commit);
  const Request request = read_request(repository, commit);
  return {
      kAlreadyAccepted,
      fmt::format("{}, at {}", request.summary(),
                  verifier::format_time(read_acceptance(repository, commit, request).accepted_at))};
}

std::optional<Answer> precondition_failed(const Request& request, const State& state) {
  const std::optional<std::string> cause = why_stale(request, state);
  if (!cause) return std::nullopt;
  return Answer{kPreconditionFailed, *cause + "; propose it again"};
}

std::string write_acceptance(Gate& gate, const Proposal& proposal,
                             const std::vector<ValidApproval>& approvals, Time now) {
  Files files = files_of(proposal);
  files["acceptance.json"] = text_of(
      Acceptance{now, new_nonce(), gate.state().head_after(proposal.request)}, proposal.request);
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

// Nothing if another transition came first, and left this one open.
std::optional<Answer> move_authority(Gate& gate, const Request& request,
                                     const std::string& commit) {
  const std::string parent = gate.state().commit();
  const Delivery delivery = gate.move(std::string(kAuthorityRef), parent, commit);
  try {
    gate.refresh();
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    if (delivery.result == Delivery::Result::kDone) {
      return Answer{kAccepted,
                    fmt::format("{}; but this copy is behind: {}", request.summary(), cause)};
    }
    return Answer{kIndeterminate, fmt::format("{}; accept it again to find out", cause)};
  }
  if (const Transition* transition = gate.state().find(request.id())) {
    return transition->commit == commit ? Answer{kAccepted, request.summary()}
                                        : already_accepted(gate.repository(), *transition);
  }
  if (gate.state().commit() != parent) return precondition_failed(request, gate.state());
  if (delivery.result == Delivery::Result::kDeclined) {
    return Answer{kDeclined, delivery.git.complaint()};
  }
  // The update may still be on its way, or another's may hold the lock.
  return Answer{kIndeterminate,
                fmt::format("the ref has not moved yet ({}); accept it again to find out",
                            delivery.git.complaint())};
}

// The approvals still hold after a lost race: whatever could change them makes the request stale.
Answer commit(Gate& gate, const Proposal& proposal, const std::vector<ValidApproval>& approvals,
              Time now) {
  const auto start = std::chrono::steady_clock::now();
  for (size_t race = 0; race < kMaxRaces; ++race) {
    const Time time =
        now + std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
    const std::string commit = write_acceptance(gate, proposal, approvals, time);
    if (auto answer = move_authority(gate, proposal.request, commit)) return *std::move(answer);
  }
  return {kIndeterminate, "other transitions kept coming first; accept it again"};
}

}  // namespace

std::string_view name_of(Outcome outcome) {
  constexpr std::array kNames = {"ACCEPTED",     "ALREADY_ACCEPTED", "PRECONDITION_FAILED",
                                 "NOT_APPROVED", "DECLINED",         "INDETERMINATE"};
  return kNames.at(static_cast<size_t>(outcome));
}

Answer accept(Gate& gate, const std::string& id, Time now, Renderer renderer) {
  const State& state = gate.state();
  if (const Transition* transition = state.find(id)) {
    return already_accepted(gate.repository(), *transition);
  }
  const Waiting waiting = find_waiting(gate.repository(), id);
  if (auto failed = precondition_failed(waiting.request, state)) return *std::move(failed);

  const Proposal proposal = read_open_proposal(gate, waiting);
  Approvals approvals = read_approvals(gate, proposal, now, renderer);
  Answer answer =
      approvals.valid.size() < state.approvers.threshold
          ? Answer{kNotApproved, fmt::format("it has {} of the {} approvals that it needs",
                                             approvals.valid.size(), state.approvers.threshold)}
          : commit(gate, proposal, approvals.valid, now);
  answer.ignored = std::move(approvals.ignored);
  return answer;
}

}  // namespace verbatim::gate
