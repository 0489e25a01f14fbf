#include "gate/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gate/refusal.h"
#include "initdata/tee_field.h"
#include "verifier/vtpm.h"

namespace verbatim::gate {
namespace {

constexpr size_t kFilesBesideApprovals = 4;

State read_genesis(Repository& repository, const Commit& commit) {
  const std::string text = repository.file(commit, "gate.json", kMaxRecordSize);
  const Genesis genesis = within("gate.json", [&] { return parse_genesis(text); });
  const std::string approvers = repository.file(commit, "approvers", kMaxContentSize);
  if (sha256_of(approvers) != genesis.approvers_digest || commit.blobs.size() != 2) {
    throw Refusal("content_swapped", "its files are not those that gate.json names");
  }
  return {.root = sha256_of(text),
          .audience = genesis.audience,
          .first_commit = commit.id,
          .approvers = parse_stored_approvers(approvers, genesis.threshold)};
}

void apply(Step step, const Commit& commit, State& state) {
  const Request& request = step.proposal.request;
  Transition transition = {request.id(), request, commit.id, step.accepted_at};
  for (const ValidApproval& approval : step.approvals) {
    transition.approved_by.push_back(approval.signer.person());
  }
  state.history.push_back(std::move(transition));
  std::string& content = step.proposal.content;
  if (request.has_document()) {
    std::string measured = digest(request.algorithm, content);
    state.workloads[request.name] = {request, std::move(content), std::move(measured)};
  } else if (request.operation == Operation::kRevoke) {
    state.workloads.erase(request.name);
  } else {
    state.approvers = parse_stored_approvers(content, request.threshold);
  }
}

// The first commit first.
std::vector<Commit> commits_up_to(Repository& repository, const std::string& tip) {
  std::vector<Commit> commits;
  std::set<std::string> seen;
  for (std::string id = tip; !id.empty(); id = commits.back().parent) {
    if (!seen.insert(id).second) throw Refusal("git_object", "the commits form a loop");
    commits.push_back(repository.commit(id));
  }
  std::ranges::reverse(commits);
  return commits;
}

}  // namespace

std::string Revision::host_data() const {
  return initdata::fit_digest(digest, initdata::TeeField::kSnpHostData);
}

std::string Revision::mr_config_id() const {
  return initdata::fit_digest(digest, initdata::TeeField::kTdxMrConfigId);
}

std::string Revision::vtpm_pcr() const { return verifier::initdata_pcr_for(digest); }

const Transition* State::find(std::string_view id) const {
  const auto found = std::ranges::find(history, id, &Transition::id);
  return found == history.end() ? nullptr : &*found;
}

std::string State::replaced_by(const Request& request) const {
  if (request.operation == Operation::kApprovers) return sha256_of(approvers.text());
  const auto found = workloads.find(request.name);
  return found == workloads.end() ? "" : found->second.request.to;
}

Request read_request(Repository& repository, const Commit& commit) {
  const std::string text = repository.file(commit, "request.json", kMaxRecordSize);
  return within("request.json", [&] { return parse_request(text); });
}

Proposal read_proposal(Repository& repository, const Commit& commit) {
  Proposal proposal = {read_request(repository, commit),
                       repository.file(commit, "content", kMaxContentSize),
                       repository.file(commit, "note", kMaxNoteSize)};
  const std::string& to = proposal.request.to;
  if (sha256_of(proposal.content) != (to.empty() ? sha256_of("") : to) ||
      sha256_of(proposal.note) != proposal.request.note_digest) {
    throw Refusal("content_swapped", "the content or the note is not what the request names");
  }
  return proposal;
}

Files files_of(const Proposal& proposal) {
  return {{"request.json", text_of(proposal.request)},
          {"content", proposal.content},
          {"note", proposal.note}};
}

std::string message_of(const Request& request) {
  return fmt::format("{}\n\nTransition: {}\n", request.summary(), request.id());
}

std::string approval_stem(size_t index) { return fmt::format("approval-{}", index + 1); }

void check_follows(const Proposal& proposal, const State& state) {
  const Request& request = proposal.request;
  if (request.gate != state.root || request.audience != state.audience) {
    throw Refusal("other_gate", "the request is for another gate or audience");
  }
  if (request.predecessor != state.head()) {
    throw Refusal("stale", fmt::format("the request follows {}, but the gate is now at {}; "
                                       "propose it again",
                                       request.predecessor, state.head()));
  }
  if (request.from != state.replaced_by(request)) {
    throw Refusal("wrong_from", "the request misstates what it replaces");
  }
  const bool is_approvers = request.operation == Operation::kApprovers;
  if (is_approvers) parse_stored_approvers(proposal.content, request.threshold);
  if (request.from == request.to &&
      (!is_approvers || request.threshold == state.approvers.threshold)) {
    throw Refusal("no_change", "this is what is accepted already");
  }
}

Step check_step(Repository& repository, const Commit& commit, const State& state) {
  if (commit.parent != state.commit()) throw Refusal("stale", "its parent is not the last commit");
  Step step = {read_proposal(repository, commit)};
  const Request& request = step.proposal.request;
  check_follows(step.proposal, state);
  const std::string acceptance = repository.file(commit, "acceptance.json", kMaxRecordSize);
  step.accepted_at =
      within("acceptance.json", [&] { return parse_acceptance(acceptance).accepted_at; });

  std::set<std::string> people;
  for (size_t i = 0; commit.blobs.contains(approval_stem(i) + ".json"); ++i) {
    step.approvals.push_back(within(approval_stem(i), [&] {
      return check_approval(read_approval(repository, commit, approval_stem(i)), request,
                            state.approvers, step.accepted_at);
    }));
    if (!people.insert(step.approvals.back().signer.person()).second) {
      throw Refusal("approval_repeated", "one person approves it twice");
    }
  }
  if (people.size() < state.approvers.threshold) {
    throw Refusal("not_approved", fmt::format("it has {} of the {} approvals that it needs",
                                              people.size(), state.approvers.threshold));
  }
  // Nothing unsigned may sit where a reader of the repository would take it as approved.
  if (commit.blobs.size() != kFilesBesideApprovals + kFilesPerApproval * people.size() ||
      commit.message != message_of(request)) {
    throw Refusal("commit_extras", "it has another file or message than an acceptance has");
  }
  return step;
}

State replay(Repository& repository, const std::string& tip, const std::string& pin) {
  State state;
  try {
    for (const Commit& commit : commits_up_to(repository, tip)) {
      within("commit " + commit.id, [&] {
        if (commit.parent.empty()) {
          state = read_genesis(repository, commit);
        } else {
          apply(check_step(repository, commit, state), commit, state);
        }
      });
    }
  } catch (const BadInput& error) {
    if (error.reason() == "cannot_run") throw;
    throw Refusal("history_invalid", fmt::format("the history does not hold: {}", error.what()));
  }
  if (state.root != pin && state.find(pin) == nullptr) {
    throw Refusal("pin_mismatch",
                  fmt::format("the history lacks the pinned {}: it is another gate's, or was cut "
                              "short",
                              pin));
  }
  return state;
}

}  // namespace verbatim::gate
