#include "gate/notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "gate/guest.h"

namespace verbatim::gate {
namespace {

// What evidence shows of a document. Guests' files can differ, and still pass the same evidence.
using Marks = std::set<std::string>;

Marks marks_of(const verifier::Expectations& guest) {
  Marks marks;
  for (const verifier::boot::Guest& entry : guest.guests) {
    marks.insert(entry.measurement.value() + entry.rtmrs[1].value_or("") +
                 entry.rtmrs[2].value_or(""));
  }
  return marks;
}

// A workload is the same under any name. A guest's other name may require less, even of one that
// this change keeps.
void note_twins(const Proposal& proposal, Gate& gate, Time now, std::set<std::string>& notes) {
  std::map<std::string_view, const Change*> changes;
  std::map<std::string, std::set<std::string_view>> holders;  // After this proposal, by mark.
  std::map<std::string, std::set<std::string_view>> losers;
  for (const Change& change : proposal.request.changes) {
    changes[change.name] = &change;
    if (!change.has_document()) continue;
    const bool is_guest = change.document == Document::kGuest;
    for (const std::string& mark :
         is_guest ? marks_of(parse_guest(proposal.contents.at(change.to))) : Marks{change.to}) {
      holders[mark].insert(change.name);
      if (is_guest) losers[mark].insert(change.name);
    }
  }
  const auto add = [&](const Revision& revision, const Marks& marks) {
    const auto change = changes.find(revision.name);
    const bool stays = change == changes.end() || change->second->to == revision.content;
    for (const std::string& mark : marks) (stays ? holders : losers)[mark].insert(revision.name);
  };
  for (const Revision* revision : gate.state().trusted_at(now)) {
    if (!revision->is_guest()) add(*revision, {revision->content});
  }
  for (const TrustedGuest& guest : trusted_guests(gate, now))
    add(*guest.revision, marks_of(guest.expected));
  for (const auto& [mark, names] : losers) {
    for (const std::string_view other : holders[mark]) {
      const auto name =
          std::ranges::find_if(names, [&](std::string_view each) { return each != other; });
      if (name == names.end()) continue;
      notes.insert(
          fmt::format("whatever becomes of {}, the same STAYS TRUSTED as {}", *name, other));
    }
  }
}

}  // namespace

std::vector<std::string> notes_on(const Proposal& proposal, Gate& gate, Time now) {
  std::set<std::string> notes;
  note_twins(proposal, gate, now, notes);
  for (const Change& change : proposal.request.changes) {
    if (change.document == Document::kGuest && !gate.state().decides_guests) {
      notes.insert("this is the gate's first guest; from now on, only its guests will pass");
    }
    const std::vector<Revision>& revisions = gate.state().revisions_of(change.name);
    for (const Kept& kept : change.kept) {
      const bool has_ended =
          !std::ranges::find(revisions, kept.content, &Revision::content)->holds_at(now);
      if (has_ended && (!kept.until || now < *kept.until)) {
        notes.insert("this TRUSTS AGAIN an old digest of " + change.name + " whose time has ended");
      }
    }
  }
  return {notes.begin(), notes.end()};
}

}  // namespace verbatim::gate
