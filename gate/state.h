#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/approvers.h"
#include "gate/records.h"
#include "gate/repository.h"

// What a gate trusts after some transitions, and which transition may come next.
namespace verbatim::gate {

// A request with the bytes that it names.
struct Proposal {
  Request request;
  std::string note;
  Files contents;  // Its documents, waivers or list of approvers, by their digests.
  Files replaced;  // The accepted ones that they replace. Only a review needs them.
};

// An accepted document. Its bytes stay in the repository.
struct Revision {
  std::string name;
  Document document = Document::kInitdata;
  HashAlgorithm algorithm = HashAlgorithm::kSha256;
  std::string digest;   // Raw bytes, under that algorithm.
  std::string content;  // The digests that name its files. Either is in the commit at `step`.
  std::string waivers;  // Or empty.
  size_t step = 0;      // Its transition's place in the history.
  bool is_old = false;  // A later one has replaced it, and keeps it trusted.
  std::optional<Time> until;

  bool is_guest() const { return document == Document::kGuest; }
  bool holds_at(Time time) const { return !until || time < *until; }

  std::string host_data() const;
  std::string mr_config_id() const;
  std::string vtpm_pcr() const;  // PCR 8 on Azure.
};

struct Transition {
  std::string id;
  std::string head;  // The gate's, after it.
  std::string commit;
};

// All that a change of one name depends on, beside the approvers.
struct Entry {
  std::vector<Revision> revisions;  // The old ones, and then the current one. None once revoked.
  size_t changed_by = 0;            // The length of the history after its last change.
};

struct State {
  Format format = Format::kTwo;
  std::string root;
  std::string audience;
  std::string first_commit;
  std::vector<Transition> history;  // Oldest first.
  Approvers approvers;
  size_t approvers_changed_by = 0;  // As in Entry. An upgrade counts too.
  std::map<std::string, Entry, std::less<>> entries;
  // Set by the first guest, and for good: to revoke the last one must not let any guest pass.
  bool decides_guests = false;

  // A digest of the whole history, in its order.
  const std::string& head() const { return history.empty() ? root : history.back().head; }
  std::string head_after(const Request& request) const;
  // How long the history was when it had this head, if it ever had.
  std::optional<size_t> length_at(std::string_view head) const;
  const std::string& commit() const {
    return history.empty() ? first_commit : history.back().commit;
  }
  const Transition* find(std::string_view id) const;

  const std::vector<Revision>& revisions_of(std::string_view name) const;
  const Revision* current(std::string_view name) const;
  // The digest of what `change` replaces, or an empty text.
  std::string replaced_by(const Change& change) const;
  // In the order of their names.
  std::vector<const Revision*> trusted_at(Time time) const;
};

// Why `request` can never be accepted now, if something that it depends on has changed.
std::optional<std::string> why_stale(const Request& request, const State& state);

// Whether `change` would leave `state` as it is.
bool changes_nothing(const Change& change, const State& state);

// Whether `proposal` could be the next transition, if it were approved. Throws Refusal, whose
// reason is `stale` if why_stale() has an answer.
void check_follows(const Proposal& proposal, const State& state);

// For a proposal that check_follows() has passed.
void apply(const Proposal& proposal, const std::string& commit, State& state);

}  // namespace verbatim::gate
