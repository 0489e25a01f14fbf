#include "gate/state.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gate/refusal.h"
#include "initdata/tee_field.h"
#include "verifier/vtpm.h"

namespace verbatim::gate {
namespace {

std::vector<Kept> kept_in(const std::vector<Revision>& revisions) {
  std::vector<Kept> kept;
  for (const Revision& revision : revisions) {
    if (revision.is_old) kept.push_back({revision.content, revision.until});
  }
  return kept;
}

void check_document(const Change& change, const State& state) {
  const Revision* current = state.current(change.name);
  if (current != nullptr && current->is_guest() != (change.document == Document::kGuest)) {
    throw Refusal("name_taken", fmt::format("{} is the name of a {}; choose another", change.name,
                                            current->is_guest() ? "guest" : "workload"));
  }
  std::set<std::string_view> keepable;
  for (const Revision& revision : state.revisions_of(change.name))
    keepable.insert(revision.content);
  keepable.erase(change.to);
  for (const Kept& kept : change.kept) {
    if (keepable.erase(kept.content) > 0) continue;
    throw Refusal("wrong_kept", "the request keeps what is no earlier document of " + change.name);
  }
}

std::vector<Revision> revisions_after(const Change& change, const Proposal& proposal,
                                      const State& state) {
  const std::vector<Revision>& before = state.revisions_of(change.name);
  if (change.operation == Operation::kRevoke) return {};
  if (change.operation == Operation::kRetire) return {before.back()};
  std::vector<Revision> after;
  for (const Kept& kept : change.kept) {
    after.push_back(*std::ranges::find(before, kept.content, &Revision::content));
    after.back().is_old = true;
    after.back().until = kept.until;
  }
  after.push_back({change.name, change.document, change.algorithm,
                   digest(change.algorithm, proposal.contents.at(change.to)), change.to,
                   change.waivers, state.history.size()});
  return after;
}

}  // namespace

std::string Revision::host_data() const {
  return initdata::fit_digest(digest, initdata::TeeField::kSnpHostData);
}

std::string Revision::mr_config_id() const {
  return initdata::fit_digest(digest, initdata::TeeField::kTdxMrConfigId);
}

std::string Revision::vtpm_pcr() const { return verifier::initdata_pcr_for(digest); }

// An id covers the history up to its predecessor. If more has come between, the head covers that.
std::string State::head_after(const Request& request) const {
  return request.predecessor == head() ? request.id() : sha256_of(head() + request.id());
}

std::optional<size_t> State::length_at(std::string_view head) const {
  for (size_t length = history.size(); length > 0; --length) {
    if (history[length - 1].head == head) return length;
  }
  return head == root ? std::optional<size_t>(0) : std::nullopt;
}

const Transition* State::find(std::string_view id) const {
  const auto found = std::ranges::find(history, id, &Transition::id);
  return found == history.end() ? nullptr : &*found;
}

const std::vector<Revision>& State::revisions_of(std::string_view name) const {
  static const std::vector<Revision> kNone;
  const auto found = entries.find(name);
  return found == entries.end() ? kNone : found->second.revisions;
}

const Revision* State::current(std::string_view name) const {
  const std::vector<Revision>& revisions = revisions_of(name);
  return revisions.empty() ? nullptr : &revisions.back();
}

std::string State::replaced_by(const Change& change) const {
  if (change.operation == Operation::kApprovers) return sha256_of(approvers.text());
  const Revision* revision = current(change.name);
  return revision == nullptr ? "" : revision->content;
}

std::vector<const Revision*> State::trusted_at(Time time) const {
  std::vector<const Revision*> trusted;
  for (const auto& [name, entry] : entries) {
    for (const Revision& revision : entry.revisions) {
      if (revision.holds_at(time)) trusted.push_back(&revision);
    }
  }
  return trusted;
}

// It asks when a name last changed, and not what it holds. So an approval is used once, even if a
// later change brings the old state back.
std::optional<std::string> why_stale(const Request& request, const State& state) {
  if (request.predecessor == state.head()) return std::nullopt;
  const std::optional<size_t> length = state.length_at(request.predecessor);
  if (!length || request.format == Format::kOne || state.format == Format::kOne) {
    return fmt::format("it follows {}, but the gate is now at {}", request.predecessor,
                       state.head());
  }
  if (state.approvers_changed_by > *length) {
    return "the gate's approvers or its format have changed since it was proposed";
  }
  for (const Change& change : request.changes) {
    const auto entry = state.entries.find(change.name);
    if (entry == state.entries.end() || entry->second.changed_by <= *length) continue;
    return fmt::format("{} has changed since it was proposed, by the transition {}", change.name,
                       state.history[entry->second.changed_by - 1].id);
  }
  return std::nullopt;
}

bool changes_nothing(const Change& change, const State& state) {
  if (change.from != change.to) return false;
  if (change.operation == Operation::kUpgrade) return state.format == Format::kTwo;
  if (change.operation == Operation::kApprovers)
    return change.threshold == state.approvers.threshold;
  const std::vector<Revision>& revisions = state.revisions_of(change.name);
  return change.kept == kept_in(revisions) &&
         (change.operation == Operation::kRetire || change.waivers == revisions.back().waivers);
}

void check_follows(const Proposal& proposal, const State& state) {
  const Request& request = proposal.request;
  if (request.gate != state.root || request.audience != state.audience) {
    throw Refusal("other_gate", "the request is for another gate or audience");
  }
  if (const auto cause = why_stale(request, state)) {
    throw Refusal("stale", *cause + "; propose it again");
  }
  if (request.format != state.format && request.changes[0].operation != Operation::kUpgrade) {
    throw Refusal("wrong_format", state.format == Format::kOne
                                      ? "this gate has format 1, and this change needs format 2; "
                                        "`gate propose DIR --upgrade` asks the approvers for that"
                                      : "the request has format 1, and the gate has format 2");
  }
  for (const Change& change : request.changes) {
    if (change.from != state.replaced_by(change)) {
      throw Refusal("wrong_from", "the request misstates what it replaces");
    }
    if (change.operation == Operation::kApprovers) {
      parse_stored_approvers(proposal.contents.at(change.to), change.threshold);
    } else if (change.has_document()) {
      check_document(change, state);
    }
    if (changes_nothing(change, state))
      throw Refusal("no_change", "this is what is accepted already");
  }
}

void apply(const Proposal& proposal, const std::string& commit, State& state) {
  const Request& request = proposal.request;
  const size_t length = state.history.size() + 1;
  for (const Change& change : request.changes) {
    if (change.operation == Operation::kApprovers) {
      state.approvers = parse_stored_approvers(proposal.contents.at(change.to), change.threshold);
    }
    if (change.name.empty()) {
      state.approvers_changed_by = length;
    } else {
      state.entries[change.name] = {revisions_after(change, proposal, state), length};
    }
    state.decides_guests |= change.document == Document::kGuest;
  }
  state.format = request.format;
  state.history.push_back({request.id(), state.head_after(request), commit});
}

}  // namespace verbatim::gate
