#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/approval.h"
#include "gate/state.h"

// What is trusted is what replaying the history gives; no file lists it. Replaying needs only
// digests and signatures. It never parses a policy or renders a review, so no later change to
// those can undo an acceptance.
namespace verbatim::gate {

inline constexpr std::string_view kAuthorityRef = "refs/heads/main";

Request read_request(Repository& repository, const Commit& commit);
Acceptance read_acceptance(Repository& repository, const Commit& commit, const Request& request);
// Both throw BadInput unless the bytes are those that the request names.
std::string read_note(Repository& repository, const Commit& commit, const Request& request);
Proposal read_proposal(Repository& repository, const Commit& commit);

Files files_of(const Proposal& proposal);
// How many those are.
size_t count_files(const Request& request);
// Of the commit that accepts `request`.
std::string message_of(const Request& request);
// The stem of an accepted commit's approval, counting from 0.
std::string approval_stem(size_t index);

// A revision's document and any waivers, by their digests. Throws BadInput for other bytes.
Files read_revision(Repository& repository, const Revision& revision, const State& state);
// Sets `proposal.replaced`.
void read_replaced(Repository& repository, const State& state, Proposal& proposal);

// What one commit was found to hold.
struct Step {
  Proposal proposal;
  std::vector<ValidApproval> approvals;
  Acceptance acceptance;
};

// Whether `commit` may follow `state`. Throws BadInput.
Step check_step(Repository& repository, const Commit& commit, const State& state);

using OnStep = std::function<void(const Step&)>;

// Checks every commit up to `tip`: those after `known` if they lead on from it, and else all.
// Throws Refusal.
State replay(Repository& repository, const std::string& tip, std::optional<State> known = {},
             const OnStep& on_step = {});

// `pin` is the root, or any later head, which also rules out a history that was cut short or
// reordered before it. Throws Refusal.
void require_pin(const State& state, const std::string& pin);

}  // namespace verbatim::gate
