#include "gate/inbox.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "gate/admission.h"
#include "gate/refusal.h"

namespace verbatim::gate {
namespace {

constexpr size_t kShortestId = 8;

// Reads each ref below `prefix`. A bad one is set aside, so that it cannot block the others.
template <typename Read>
std::vector<Error> read_each(Repository& repository, std::string_view prefix, Read read) {
  std::vector<Error> ignored;
  for (const auto& entry : repository.refs(prefix)) {
    try {
      within(entry.first, [&] { read(entry.first, entry.second); });
    } catch (const BadInput& error) {
      if (error.reason() == "cannot_run") throw;
      ignored.push_back(error);
    }
  }
  return ignored;
}

void require_lone(const Commit& commit, size_t files) {
  if (commit.parent.empty() && commit.blobs.size() == files) return;
  throw Refusal("commit_extras", "the commit has a parent, or other files than it should");
}

BadInput unknown_id(const std::string& id) {
  return {"unknown_id", fmt::format("no proposal has the id {}; `gate status` lists them", id)};
}

}  // namespace

std::vector<std::string> slots_of(std::string_view proposer) {
  std::vector<std::string> slots(kSlotsPerProposer);
  for (size_t i = 0; i < slots.size(); ++i) {
    slots[i] = fmt::format("{}{}/{}", kProposalRefs, sha256_of(proposer), i);
  }
  return slots;
}

Waiting read_waiting(Repository& repository, const std::string& ref, const std::string& commit) {
  Waiting waiting = {ref, repository.commit(commit)};
  waiting.request = read_request(repository, waiting.commit);
  require_lone(waiting.commit, count_files(waiting.request));
  if (std::ranges::count(slots_of(waiting.request.proposer), ref) == 0) {
    throw Refusal("wrong_proposer",
                  fmt::format("it names {} as its proposer, but is not in their slots",
                              waiting.request.proposer));
  }
  return waiting;
}

Inbox read_inbox(Repository& repository) {
  Inbox inbox;
  inbox.ignored = read_each(repository, kProposalRefs, [&](const auto& ref, const auto& commit) {
    inbox.proposals.push_back(read_waiting(repository, ref, commit));
  });
  return inbox;
}

std::string resolve_id(Gate& gate, const std::string& start) {
  if (start.size() < kShortestId || start.size() > 64 || !is_hex(start, start.size())) {
    throw BadInput("usage", fmt::format("{} is no id: give {} to 64 of its hexadecimal digits",
                                        quote_start(start), kShortestId));
  }
  if (start.size() == 64) return start;
  std::set<std::string> ids;
  for (const Transition& transition : gate.state().history) ids.insert(transition.id);
  for (const Waiting& waiting : read_inbox(gate.repository()).proposals) {
    ids.insert(waiting.request.id());
  }
  std::erase_if(ids, [&](const std::string& id) { return !id.starts_with(start); });
  if (ids.empty()) throw unknown_id(start);
  if (ids.size() > 1) throw BadInput("usage", "several ids start with " + start);
  return *ids.begin();
}

Waiting find_waiting(Repository& repository, const std::string& id) {
  for (Waiting& waiting : read_inbox(repository).proposals) {
    if (waiting.request.id() == id) return std::move(waiting);
  }
  throw unknown_id(id);
}

Proposal read_open_proposal(Gate& gate, const Waiting& waiting) {
  Proposal proposal = read_proposal(gate.repository(), waiting.commit);
  // Git was asked for the request twice, and need not have given the same bytes.
  if (proposal.request != waiting.request) throw unknown_id(waiting.request.id());
  admit(proposal, gate.state());
  read_replaced(gate.repository(), gate.state(), proposal);
  return proposal;
}

Proposal find_open_proposal(Gate& gate, const std::string& id) {
  if (gate.state().find(id) != nullptr) throw Refusal("already_accepted", "it is accepted already");
  return read_open_proposal(gate, find_waiting(gate.repository(), id));
}

std::string approval_ref(const Request& request, const Signer& signer) {
  return fmt::format("{}{}/{}", kApprovalRefs, request.id(), sha256_of(signer.key));
}

ValidApproval read_waiting_approval(Gate& gate, const Request& request, const std::string& ref,
                                    const std::string& commit, Time now) {
  Repository& repository = gate.repository();
  const Commit stored = repository.commit(commit);
  require_lone(stored, kFilesPerApproval);
  ValidApproval approval =
      check_approval(read_approval(repository, stored, std::string(kWaitingApprovalStem)), request,
                     gate.state().approvers, now);
  if (ref != approval_ref(request, approval.signer)) {
    throw Refusal("wrong_ref", "this is not the ref for that key's approval");
  }
  return approval;
}

Approvals read_approvals(Gate& gate, const Proposal& proposal, Time now, Renderer renderer) {
  const Request& request = proposal.request;
  std::vector<ValidApproval> signed_ones;
  Approvals approvals;
  approvals.ignored =
      read_each(gate.repository(), fmt::format("{}{}/", kApprovalRefs, request.id()),
                [&](const auto& ref, const auto& commit) {
                  signed_ones.push_back(read_waiting_approval(gate, request, ref, commit, now));
                });
  if (signed_ones.empty()) return approvals;  // A review costs an audit.
  const Review review = renderer(proposal, gate.state());
  std::set<std::string> people;
  for (ValidApproval& approval : signed_ones) {
    try {
      check_review(approval, review);
      if (people.insert(approval.signer.person()).second) {
        approvals.valid.push_back(std::move(approval));
      }
    } catch (const Refusal& refusal) {
      approvals.ignored.push_back(refusal);
    }
  }
  return approvals;
}

}  // namespace verbatim::gate
