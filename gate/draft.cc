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

Draft::Draft(Repository& repository, const State& state, Time now, Rollout rollout)
    : repository_(repository), state_(state), now_(now), rollout_(rollout) {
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
  std::string digest = sha256_of(bytes);
  contents_[digest] = std::move(bytes);
  return digest;
}

// The replaced document gets the new time. If none is replaced, a running rollout goes on, and only
// a time that is given changes it.
std::vector<Kept> Draft::kept_by(const Change& change) const {
  std::vector<Kept> kept;
  const bool replaces = change.from != change.to;
  for (const Revision& revision : state_.revisions_of(change.name)) {
    const bool holds = revision.holds_at(now_);
    if (revision.content == change.to || (replaces && !(rollout_.keeps_old && holds))) continue;
    const bool gets_time = replaces ? !revision.is_old : holds && rollout_.until;
    kept.push_back({revision.content, gets_time ? rollout_.until : revision.until});
  }
  return kept;
}

void Draft::add_document(Change change, const std::string& name, std::string content,
                         const std::optional<Baseline>& waivers) {
  change.name = require_name(name);
  change.from = state_.replaced_by(change);
  change.operation = change.from.empty() ? kCreate : kChange;
  change.to = attach(std::move(content));
  if (waivers && !waivers->entries().empty()) {
    change.waivers = attach(waivers->text());
  } else if (!waivers && change.from == change.to && !state_.current(name)->waivers.empty()) {
    change.waivers = state_.current(name)->waivers;
    contents_.merge(read_revision(repository_, *state_.current(name), state_));
  }
  change.kept = kept_by(change);
  const auto [entry, is_new] = changes_.try_emplace(name, change);
  if (!is_new && entry->second != change) {
    throw BadInput("name_repeated", fmt::format("{} is also in {}, with another document", name,
                                                printable(places_.at(name))));
  }
}

void Draft::add_workload(const std::string& name, const initdata::Source& source,
                         Baseline* baseline) {
  places_.try_emplace(name, source.place);
  within(source.place, [&] {
    require_agreement(source);
    add_document(
        {.algorithm = source.algorithm,
         .document = source.data ? Document::kInitdata : Document::kPolicy},
        name, source.measured,
        baseline != nullptr ? std::optional(review::waivers_for(source, *baseline)) : std::nullopt);
  });
}

void Draft::add_guest(const std::string& name, std::string_view expectations,
                      const Baseline* baseline) {
  add_document(
      {.document = Document::kGuest}, name, stored_guest(expectations),
      baseline != nullptr ? std::optional(review::waivers_for_guest(*baseline)) : std::nullopt);
}

void Draft::revoke(const std::string& name) { changes_[name] = start(kRevoke, require_name(name)); }

void Draft::retire(const std::string& name) {
  Change& change = changes_[name] = start(kRetire, require_name(name));
  change.to = change.from;
  if (changes_nothing(change, state_)) throw Refusal("no_change", name + " has no old digest");
}

void Draft::retire_for(const std::string& name, const initdata::Source& source) {
  if (start(kRetire, name).from != sha256_of(source.measured)) {
    throw Refusal(
        "not_current",
        fmt::format("{}: this is not the current document of {}, so it would get no more secrets",
                    printable(source.place), name));
  }
  if (state_.revisions_of(name).size() > 1) retire(name);
}

void Draft::replace_approvers(const Approvers& approvers) {
  Change& change = changes_[""] = start(kApprovers, "");
  change.to = attach(approvers.text());
  change.threshold = approvers.threshold;
}

void Draft::upgrade() { changes_[""] = start(kUpgrade, ""); }

size_t Draft::leave_out_unchanged() {
  const auto is_unchanged = [&](const auto& entry) {
    const Change& change = entry.second;
    return change.from == change.to && change.waivers == state_.current(change.name)->waivers;
  };
  if (!std::ranges::all_of(changes_, is_unchanged)) return std::erase_if(changes_, is_unchanged);
  return std::erase_if(changes_,
                       [&](const auto& entry) { return changes_nothing(entry.second, state_); });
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
