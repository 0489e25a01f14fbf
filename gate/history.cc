#include "gate/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gate/refusal.h"

namespace verbatim::gate {
namespace {

// Format 2 names a file by its digest. Format 1 always has this one, which may be empty.
constexpr std::string_view kOnlyContent = "content";

std::set<std::string> digests_in(const Request& request) {
  std::set<std::string> digests;
  for (const Change& change : request.changes) {
    if (change.has_content()) digests.insert(change.to);
    if (!change.waivers.empty()) digests.insert(change.waivers);
  }
  if (request.format == Format::kOne && digests.empty()) digests.insert(sha256_of(""));
  return digests;
}

std::string file_for(const std::string& digest, Format format) {
  return format == Format::kOne ? std::string(kOnlyContent) : digest;
}

std::string read_exactly(Repository& repository, const Commit& commit, const std::string& file,
                         const std::string& digest, size_t max_size = kMaxContentSize) {
  std::string bytes = repository.file(commit, file, max_size);
  if (sha256_of(bytes) == digest) return bytes;
  throw Refusal("content_swapped", fmt::format("the file {} is not what its record names", file));
}

State read_genesis(Repository& repository, const Commit& commit) {
  const std::string text = repository.file(commit, "gate.json", kMaxRecordSize);
  const Genesis genesis = within("gate.json", [&] { return parse_genesis(text); });
  const std::string approvers =
      read_exactly(repository, commit, "approvers", genesis.approvers_digest);
  if (commit.blobs.size() != 2) throw Refusal("commit_extras", "it has a third file");
  return {.format = genesis.format,
          .root = sha256_of(text),
          .audience = genesis.audience,
          .first_commit = commit.id,
          .approvers = parse_stored_approvers(approvers, genesis.threshold)};
}

// Git's name for a commit proves nothing, so the commit must also name the same history.
bool ends(const State& known, Repository& repository, const Commit& commit) {
  if (known.history.empty() || commit.id != known.commit()) return false;
  return read_acceptance(repository, commit, read_request(repository, commit)).head == known.head();
}

// The oldest first. Drops `known` unless they start after it.
std::vector<Commit> commits_up_to(Repository& repository, const std::string& tip,
                                  std::optional<State>& known) {
  std::vector<Commit> commits;
  std::set<std::string> seen;
  std::string id = tip;
  for (; !id.empty(); id = commits.back().parent) {
    if (!seen.insert(id).second) throw Refusal("git_object", "the commits form a loop");
    Commit commit = repository.commit(id);
    if (known && ends(*known, repository, commit)) break;
    commits.push_back(std::move(commit));
  }
  if (id.empty()) known.reset();
  std::ranges::reverse(commits);
  return commits;
}

}  // namespace

Request read_request(Repository& repository, const Commit& commit) {
  const std::string text = repository.file(commit, "request.json", kMaxRecordSize);
  return within("request.json", [&] { return parse_request(text); });
}

Acceptance read_acceptance(Repository& repository, const Commit& commit, const Request& request) {
  const std::string text = repository.file(commit, "acceptance.json", kMaxRecordSize);
  return within("acceptance.json", [&] { return parse_acceptance(text, request); });
}

std::string read_note(Repository& repository, const Commit& commit, const Request& request) {
  return read_exactly(repository, commit, "note", request.note_digest, kMaxNoteSize);
}

Proposal read_proposal(Repository& repository, const Commit& commit) {
  Proposal proposal = {read_request(repository, commit)};
  const Request& request = proposal.request;
  proposal.note = read_note(repository, commit, request);
  size_t size = 0;
  for (const std::string& digest : digests_in(request)) {
    std::string bytes = read_exactly(repository, commit, file_for(digest, request.format), digest);
    size += bytes.size();
    if (size > kMaxContentsSize) {
      throw Refusal("too_large", fmt::format("its files have over {} bytes", kMaxContentsSize));
    }
    proposal.contents[digest] = std::move(bytes);
  }
  return proposal;
}

Files files_of(const Proposal& proposal) {
  const Request& request = proposal.request;
  Files files = {{"request.json", text_of(request)}, {"note", proposal.note}};
  for (const std::string& digest : digests_in(request)) {
    files[file_for(digest, request.format)] =
        digest == sha256_of("") ? "" : proposal.contents.at(digest);
  }
  return files;
}

size_t count_files(const Request& request) { return 2 + digests_in(request).size(); }

std::string message_of(const Request& request) {
  return fmt::format("{}\n\nTransition: {}\n", request.summary(), request.id());
}

std::string approval_stem(size_t index) { return fmt::format("approval-{}", index + 1); }

Files read_revision(Repository& repository, const Revision& revision, const State& state) {
  return within("the accepted " + revision.name, [&] {
    const Commit commit = repository.commit(state.history.at(revision.step).commit);
    const Format format = commit.blobs.contains(kOnlyContent) ? Format::kOne : Format::kTwo;
    Files files;
    for (const std::string& digest : {revision.content, revision.waivers}) {
      if (digest.empty()) continue;
      files[digest] = read_exactly(repository, commit, file_for(digest, format), digest);
    }
    return files;
  });
}

void read_replaced(Repository& repository, const State& state, Proposal& proposal) {
  for (const Change& change : proposal.request.changes) {
    const Revision* current = state.current(change.name);
    if (current == nullptr || !change.has_document()) continue;
    proposal.replaced.merge(read_revision(repository, *current, state));
  }
}

Step check_step(Repository& repository, const Commit& commit, const State& state) {
  if (commit.parent != state.commit()) throw Refusal("stale", "its parent is not the last commit");
  Step step = {read_proposal(repository, commit)};
  const Request& request = step.proposal.request;
  check_follows(step.proposal, state);
  step.acceptance = read_acceptance(repository, commit, request);
  if (step.acceptance.head != state.head_after(request)) {
    throw Refusal("wrong_head", "acceptance.json misstates the gate's head");
  }

  std::set<std::string> people;
  for (size_t i = 0; commit.blobs.contains(approval_stem(i) + ".json"); ++i) {
    step.approvals.push_back(within(approval_stem(i), [&] {
      return check_approval(read_approval(repository, commit, approval_stem(i)), request,
                            state.approvers, step.acceptance.accepted_at);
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
  if (commit.blobs.size() != count_files(request) + 1 + kFilesPerApproval * people.size() ||
      commit.message != message_of(request)) {
    throw Refusal("commit_extras", "it has another file or message than an acceptance has");
  }
  return step;
}

State replay(Repository& repository, const std::string& tip, std::optional<State> known,
             const OnStep& on_step) {
  try {
    const std::vector<Commit> commits = commits_up_to(repository, tip, known);
    State state = std::move(known).value_or(State());
    for (const Commit& commit : commits) {
      within("commit " + commit.id, [&] {
        if (commit.parent.empty()) {
          state = read_genesis(repository, commit);
          return;
        }
        const Step step = check_step(repository, commit, state);
        apply(step.proposal, commit.id, state);
        if (on_step) on_step(step);
      });
    }
    return state;
  } catch (const BadInput& error) {
    if (error.reason() == "cannot_run") throw;
    if (error.reason() == "format_unknown") throw Refusal(error.reason(), error.what());
    throw Refusal("history_invalid", fmt::format("the history does not hold: {}", error.what()));
  }
}

void require_pin(const State& state, const std::string& pin) {
  if (state.length_at(pin)) return;
  throw Refusal("pin_mismatch",
                fmt::format("the history lacks the pinned {}: {}", pin,
                            state.find(pin) == nullptr
                                ? "it is another gate's, or was cut short"
                                : "a transition has that id, but others were accepted while it "
                                  "waited, and its id does not cover them; a pin must be a head"));
}

}  // namespace verbatim::gate
