#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gate/approval.h"

// What is trusted is what replaying the history gives; no file lists it. Replaying needs only
// digests and signatures. It never parses a policy or renders a review, so no later change to
// those can undo an acceptance.
namespace verbatim::gate {

inline constexpr std::string_view kAuthorityRef = "refs/heads/main";

// A request with the bytes that it names.
struct Proposal {
  Request request;
  std::string content;  // The measured document, the list of approvers, or nothing.
  std::string note;
};

// A workload's accepted document.
struct Revision {
  Request request;
  std::string content;
  std::string digest;  // Raw bytes, under the request's algorithm.

  std::string host_data() const;
  std::string mr_config_id() const;
  std::string vtpm_pcr() const;  // PCR 8 on Azure.
};

struct Transition {
  std::string id;
  Request request;
  std::string commit;
  Time accepted_at;
  std::vector<std::string> approved_by;
};

struct State {
  std::string root;
  std::string audience;
  std::string first_commit;
  std::vector<Transition> history;  // Oldest first.
  Approvers approvers;
  std::map<std::string, Revision, std::less<>> workloads;

  // The id that the next request must name as its predecessor.
  const std::string& head() const { return history.empty() ? root : history.back().id; }
  const std::string& commit() const {
    return history.empty() ? first_commit : history.back().commit;
  }
  const Transition* find(std::string_view id) const;
  // The digest of what `request` replaces, or an empty text.
  std::string replaced_by(const Request& request) const;
};

Request read_request(Repository& repository, const Commit& commit);
// Throws BadInput unless the bytes are those that the request names.
Proposal read_proposal(Repository& repository, const Commit& commit);
Files files_of(const Proposal& proposal);
// Of the commit that accepts `request`.
std::string message_of(const Request& request);
// The stem of an accepted commit's approval, counting from 0.
std::string approval_stem(size_t index);

// Whether `proposal` could be the next transition, if it were approved. Throws Refusal, whose
// reason is `stale` if it follows another predecessor.
void check_follows(const Proposal& proposal, const State& state);

// What one commit was found to hold.
struct Step {
  Proposal proposal;
  std::vector<ValidApproval> approvals;
  Time accepted_at;
};

// Whether `commit` may follow `state`. Throws BadInput.
Step check_step(Repository& repository, const Commit& commit, const State& state);

// Checks every commit from the first to `tip`. `pin` is the root, or any later transition's id,
// which also rules out a history that was cut short before it. Throws Refusal.
State replay(Repository& repository, const std::string& tip, const std::string& pin);

}  // namespace verbatim::gate
