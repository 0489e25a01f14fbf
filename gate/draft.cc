#include "gate/draft.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "gate/admission.h"
#include "gate/guest.h"
#include "gate/refusal.h"
#include "review/waivers.h"

namespace verbatim::gate {
namespace {

using enum Operation;
using policy::audit::Baseline;

bool needs_format_2(const Change& change) {
  return change.operation == kRetire || change.operation == kUpgrade ||
         change.document == Document::kGuest || !change.waivers.empty() || !change.kept.empty();
}

}  // namespace

std::string release_name(const initdata::Source& source, const std::string& prefix) {
  if (source.workload.empty()) {
    throw BadInput("no_workload", printable(source.place) +
                                      ": it is in no manifest, so it has no name; propose it "
                                      "with NAME and SRC");
  }
  const std::string name = (prefix.empty() ? "" : prefix + '.') +
                           replaced(replaced(source.workload, "/", "."), ":", ".");
  return within(source.place, [&] { return require_name(name); });
}

Draft::Draft(const State& state, Time now, Rollout rollout)
    : state_(state), now_(now), rollout_(rollout) {
  if (rollout.until && *rollout.until <= now) {
    throw BadInput("usage", verifier::format_time(*rollout.until) + " has passed already");
  }
}

Change Draft::start(Operation operation, const std::string& name) const {
  Change change = {operation, name};
  change.from = state_.replaced_by(change);
  if (change.from.empty() && (operation == kRevoke || operation == kRetire)) {
    throw BadInput("unknown_workload", "no accepted workload or guest is named " + name);
  }
  return change;
}

std::string Draft::attach(std::string bytes) {
  return contents_.try_emplace(sha256_of(bytes), std::move(bytes)).first->first;
}

// The replaced document gets the new time. If none is replaced, those of the running rollout do.
std::vector<Kept> Draft::kept_by(const Change& change) const {
  std::vector<Kept> kept;
  if (!rollout_.keeps_old) return kept;
  for (const Revision& revision : state_.revisions_of(change.name)) {
    if (revision.content == change.to || !revision.holds_at(now_)) continue;
    const bool keeps_its_time = revision.is_old && change.from != change.to;
    kept.push_back({revision.content, keeps_its_time ? revision.until : rollout_.until});
  }
  return kept;
}

void Draft::add_document(Change change, const std::string& name, std::string content,
                         const Baseline& waivers) {
  change.name = require_name(name);
  change.from = state_.replaced_by(change);
  change.operation = change.from.empty() ? kCreate : kChange;
  change.to = attach(std::move(content));
  if (!waivers.entries().empty()) change.waivers = attach(waivers.text());
  change.kept = kept_by(change);
  const auto [entry, is_new] = changes_.try_emplace(name, change);
  if (!is_new && entry->second != change) {
    throw BadInput("name_repeated", fmt::format("{} is also in {}, with another document", name,
                                                printable(places_.at(name))));
  }
}

void Draft::add_workload(const std::string& name, const initdata::Source& source,
                         Baseline& baseline) {
  places_.try_emplace(name, source.place);
  within(source.place, [&] {
    require_agreement(source);
    add_document({.algorithm = source.algorithm,
                  .document = source.data ? Document::kInitdata : Document::kPolicy},
                 name, source.measured, review::waivers_for(source, baseline));
  });
}

void Draft::add_guest(const std::string& name, std::string_view expectations, Baseline& baseline) {
  add_document({.document = Document::kGuest}, name, stored_guest(expectations),
               review::waivers_for_guest(baseline));
}

void Draft::revoke(const std::string& name) { changes_[name] = start(kRevoke, require_name(name)); }

void Draft::retire(const std::string& name) {
  Change& change = changes_[name] = start(kRetire, require_name(name));
  change.to = change.from;
  if (changes_nothing(change, state_)) throw Refusal("no_change", name + " has no old digest");
}

void Draft::replace_approvers(const Approvers& approvers) {
  Change& change = changes_[""] = start(kApprovers, "");
  change.to = attach(approvers.text());
  change.threshold = approvers.threshold;
}

void Draft::upgrade() { changes_[""] = start(kUpgrade, ""); }

size_t Draft::leave_out_unchanged() {
  return std::erase_if(changes_, [&](const auto& entry) {
    const Change& change = entry.second;
    return change.from == change.to && change.waivers == state_.current(change.name)->waivers;
  });
}

Proposal Draft::finish(std::string note) && {
  if (changes_.empty()) throw Refusal("no_change", "all of this is accepted already");
  Proposal proposal = {{.format = changes_.size() > 1 ? Format::kTwo : state_.format,
                        .gate = state_.root,
                        .audience = state_.audience,
                        .predecessor = state_.head(),
                        .note_digest = sha256_of(note)},
                       std::move(note)};
  for (auto& [name, change] : changes_) {
    // check_follows() then refuses it for a gate of format 1, and says how to upgrade.
    if (needs_format_2(change)) proposal.request.format = Format::kTwo;
    proposal.contents.insert(contents_.extract(change.to));
    proposal.contents.insert(contents_.extract(change.waivers));
    proposal.request.changes.push_back(std::move(change));
  }
  return proposal;
}

}  // namespace verbatim::gate
