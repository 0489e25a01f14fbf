#include "gate/propose.h"

#include <fmt/core.h>

#include <algorithm>

#include "gate/admission.h"
#include "gate/inbox.h"
#include "gate/refusal.h"

namespace verbatim::gate {
namespace {

Proposal draft_of(const State& state, Operation operation, const std::string& name,
                  std::string content) {
  Request request = {.gate = state.root,
                     .audience = state.audience,
                     .predecessor = state.head(),
                     .operation = operation,
                     .name = name};
  request.from = state.replaced_by(request);
  if (operation != Operation::kRevoke) request.to = sha256_of(content);
  return {std::move(request), std::move(content)};
}

struct Slot {
  std::string ref;
  std::string commit;
  bool holds_request = false;
};

// An empty slot comes before a stale one, whose proposer may still ask what became of it.
Slot choose_slot(Gate& gate, const Request& request) {
  Refs refs = gate.repository().refs(kProposalRefs);
  std::vector<std::string> slots = slots_of(request.proposer);
  for (const Waiting& waiting : read_inbox(gate.repository()).proposals) {
    if (waiting.request.id() == request.id()) return {waiting.ref, waiting.commit.id, true};
    if (waiting.request.predecessor == gate.state().head()) std::erase(slots, waiting.ref);
  }
  if (slots.empty()) {
    throw Refusal("quota", fmt::format("{} has {} open proposals already; `gate withdraw` ends one",
                                       request.proposer, kSlotsPerProposer));
  }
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

}  // namespace

Proposal draft_document(const State& state, const std::string& name,
                        const initdata::Source& source) {
  within(source.place, [&] { require_agreement(source); });
  const Operation operation =
      state.workloads.contains(name) ? Operation::kChange : Operation::kCreate;
  Proposal draft = draft_of(state, operation, require_name(name), source.measured);
  draft.request.algorithm = source.algorithm;
  draft.request.is_bare_policy = !source.data;
  return draft;
}

Proposal draft_revocation(const State& state, const std::string& name) {
  if (!state.workloads.contains(require_name(name))) {
    throw BadInput("unknown_workload", "no accepted workload is named " + name);
  }
  return draft_of(state, Operation::kRevoke, name, "");
}

Proposal draft_approvers(const State& state, const Approvers& approvers) {
  Proposal draft = draft_of(state, Operation::kApprovers, "", approvers.text());
  draft.request.threshold = approvers.threshold;
  return draft;
}

Request propose(Gate& gate, Proposal draft) {
  Request& request = draft.request;
  request.proposer = operating_system_user();
  request.note_digest = sha256_of(draft.note);
  admit(draft, gate.state());
  for (size_t attempt = 0;; ++attempt) {
    const Slot slot = choose_slot(gate, request);
    if (slot.holds_request) return request;
    const Delivery delivery = gate.move(
        slot.ref, slot.commit, gate.repository().write_commit(files_of(draft), "", "Proposal\n"));
    if (delivery.result == Delivery::Result::kDone) return request;
    if (attempt == kSlotsPerProposer) require_done(delivery);
    if (const auto identity = identity_told_in(delivery)) {
      request.proposer = *identity;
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
