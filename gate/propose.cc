#include "gate/propose.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gate/admission.h"
#include "gate/inbox.h"
#include "gate/refusal.h"

namespace verbatim::gate {
namespace {

// Without a ref, the quota is full.
struct Slot {
  std::string ref;
  std::string commit;
  std::optional<Request> same;  // An open proposal that differs at most in its predecessor.
};

// An empty slot comes before a stale one, whose proposer may still ask what became of it.
Slot choose_slot(Gate& gate, const Request& request) {
  Refs refs = gate.repository().refs(kProposalRefs);
  std::vector<std::string> slots = slots_of(request.proposer);
  for (const Waiting& waiting : read_inbox(gate.repository()).proposals) {
    if (why_stale(waiting.request, gate.state())) continue;
    Request moved = waiting.request;
    moved.predecessor = request.predecessor;
    if (moved == request) return {waiting.ref, waiting.commit.id, waiting.request};
    std::erase(slots, waiting.ref);
  }
  if (slots.empty()) return {};
  const std::string& ref =
      *std::ranges::min_element(slots, {}, [&](const auto& slot) { return refs.contains(slot); });
  return {ref, refs[ref]};
}

std::optional<std::string> identity_told_in(const Delivery& delivery) {
  const std::string& text = delivery.git.err;
  size_t at = text.find(kIdentityNotice);
  if (delivery.result != Delivery::Result::kDeclined || at == text.npos) return std::nullopt;
  at += kIdentityNotice.size();
  return require_identity(text.substr(at, text.find_first_of(" \n", at) - at));
}

// A hook tells it to whoever pushes to a slot that is nobody's. A host without one takes the push.
std::optional<std::string> ask_for_identity(Gate& gate) {
  const std::string ref = std::string(kProposalRefs) + new_nonce();
  const std::string commit = gate.repository().write_commit({}, "", "Who is pushing?\n");
  const Delivery delivery = gate.move(ref, "", commit);
  if (auto identity = identity_told_in(delivery)) return identity;
  require_done(delivery);
  require_done(gate.move(ref, commit, ""));
  return std::nullopt;
}

}  // namespace

Request propose(Gate& gate, Proposal draft) {
  Request& request = draft.request;
  request.proposer = operating_system_user();
  admit(draft, gate.state());
  bool is_identity_known = !gate.has_remote();
  for (size_t attempt = 0;; ++attempt) {
    const Slot slot = choose_slot(gate, request);
    if (slot.same || slot.ref.empty()) {
      // Neither answer takes a push, so these slots may be those of someone else.
      if (!std::exchange(is_identity_known, true)) {
        request.proposer = ask_for_identity(gate).value_or(request.proposer);
        continue;
      }
      if (slot.same) return *slot.same;
      throw Refusal("quota",
                    fmt::format("{} has {} open proposals already; `gate withdraw` ends one",
                                request.proposer, kSlotsPerProposer));
    }
    const Delivery delivery = gate.move(
        slot.ref, slot.commit, gate.repository().write_commit(files_of(draft), "", "Proposal\n"));
    if (delivery.result == Delivery::Result::kDone) return request;
    if (attempt > 2 * kSlotsPerProposer) require_done(delivery);
    if (const auto identity = identity_told_in(delivery)) {
      request.proposer = *identity;
      is_identity_known = true;
      continue;
    }
    // Another try makes sense only if a racing proposal took the slot.
    gate.refresh();
    if (gate.repository().refs(slot.ref)[slot.ref] == slot.commit) require_done(delivery);
  }
}

size_t withdraw(Gate& gate, const std::string& id) {
  if (gate.state().find(id) != nullptr) {
    throw Refusal("already_accepted", "it is accepted already; propose a change or a revocation");
  }
  const Waiting waiting = find_waiting(gate.repository(), id);
  // The same proposal again has the same id, and would find them waiting. They go first, so that
  // an interrupted withdrawal can be repeated.
  size_t kept = 0;
  for (const auto& [ref, commit] :
       gate.repository().refs(fmt::format("{}{}/", kApprovalRefs, id))) {
    const Delivery delivery = gate.move(ref, commit, "");
    if (delivery.result == Delivery::Result::kDeclined) {
      ++kept;
    } else {
      require_done(delivery);
    }
  }
  require_done(gate.move(waiting.ref, waiting.commit.id, ""));
  return kept;
}

}  // namespace verbatim::gate
