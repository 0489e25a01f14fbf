#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "gate/gate.h"
#include "gate/review.h"

// Proposals and approvals that wait. They lie outside the authority's ref, and are never trusted.
namespace verbatim::gate {

// A proposer's quota is a fixed set of refs, so not even racing proposals can exceed it.
inline constexpr size_t kSlotsPerProposer = 16;
std::vector<std::string> slots_of(std::string_view proposer);

struct Waiting {
  std::string ref;
  Commit commit;
  Request request;
};

// Throws BadInput unless `ref` is a slot of the proposer whom the request names.
Waiting read_waiting(Repository& repository, const std::string& ref, const std::string& commit);

struct Inbox {
  std::vector<Waiting> proposals;  // Stale and accepted ones too, until their slots are needed.
  std::vector<Error> ignored;
};

Inbox read_inbox(Repository& repository);

// The full id of the one waiting or accepted transition whose id starts so. Throws BadInput.
std::string resolve_id(Gate& gate, const std::string& start);

// Throws BadInput.
Waiting find_waiting(Repository& repository, const std::string& id);
// The same with all that its review needs, if it is fit to be the next transition. Throws as
// admit() does.
Proposal read_open_proposal(Gate& gate, const Waiting& waiting);
Proposal find_open_proposal(Gate& gate, const std::string& id);

inline constexpr std::string_view kWaitingApprovalStem = "approval";
std::string approval_ref(const Request& request, const Signer& signer);

// Throws BadInput unless `ref` is the place for that signer's approval of `request`.
ValidApproval read_waiting_approval(Gate& gate, const Request& request, const std::string& ref,
                                    const std::string& commit, Time now);

struct Approvals {
  std::vector<ValidApproval> valid;  // One for each person.
  std::vector<Error> ignored;
};

// Those that count towards accepting `proposal`. Throws as `renderer` does.
Approvals read_approvals(Gate& gate, const Proposal& proposal, Time now,
                         Renderer renderer = render_review);

}  // namespace verbatim::gate
