#include "gate/admission.h"

#include <fmt/core.h>

#include "gate/guest.h"
#include "gate/refusal.h"
#include "initdata/measured.h"
#include "policy/audit/decoders.h"
#include "policy/harden/known_rules.h"
#include "policy/policy_data.h"
#include "review/waivers.h"

namespace verbatim::gate {
namespace {

[[noreturn]] void refuse_difference(std::string_view difference) {
  throw BadInput("decoder_difference", fmt::format("it can be read in two ways: {}", difference));
}

// Trustee finds policy_data by searching the text, and must find what the agent evaluates.
void require_one_policy_data(const std::string& text) {
  const rego::Outline outline{rego::Policy(text)};
  // Characters that fool only editors are no reason to refuse, since the review shows them.
  if (const auto difference = policy::audit::other_policy_data(outline))
    refuse_difference(*difference);
  const bool is_marked = text.find("policy_data := {") != text.npos;
  if (is_marked && policy::data_rule_of(outline) == nullptr) {
    refuse_difference("the text has \"policy_data := {\", but not as one rule of plain data");
  }
  if (!is_marked && outline.rule_named(policy::kPolicyData) != nullptr) {
    refuse_difference("Trustee finds policy_data only if it starts with \"policy_data := {\"");
  }
}

void require_within_limits(const Proposal& proposal) {
  const auto require = [](size_t size, size_t limit, std::string_view what, std::string_view unit) {
    if (size <= limit) return;
    throw BadInput("too_large",
                   fmt::format("{} may have {} {}, and this has {}", what, limit, unit, size));
  };
  require(proposal.request.changes.size(), kMaxChanges, "a proposal", "changes");
  require(text_of(proposal.request).size(), kMaxRecordSize / 2, "a request", "bytes");
  require(proposal.note.size(), kMaxNoteSize, "a note", "bytes");
  size_t total = 0;
  for (const auto& [digest, bytes] : proposal.contents) {
    require(bytes.size(), kMaxContentSize, "a document", "bytes");
    total += bytes.size();
  }
  require(total, kMaxContentsSize, "a proposal", "bytes");
}

void admit_document(const Change& change, const Files& contents) {
  const std::string& content = contents.at(change.to);
  if (change.document == Document::kGuest) {
    require_stored_guest(content, change.algorithm);
  } else {
    require_agreement(parse_document(change.document, change.algorithm, content));
  }
  if (change.waivers.empty()) return;
  within("its waivers", [&] {
    review::require_stored_waivers(contents.at(change.waivers),
                                   change.document == Document::kGuest);
  });
}

}  // namespace

initdata::Source parse_document(Document document, HashAlgorithm algorithm,
                                const std::string& content) {
  initdata::Source source = document == Document::kPolicy ? initdata::source_from_policy(content)
                                                          : initdata::source_from_toml(content);
  if (source.algorithm != algorithm) {
    throw Refusal("wrong_algorithm", "the request names another algorithm than the document does");
  }
  return source;
}

void require_agreement(const initdata::Source& source) {
  if (!source.disagreements.empty()) refuse_difference(source.disagreements.front());
  if (source.policy) require_one_policy_data(*source.policy);
}

void admit(const Proposal& proposal, const State& state) {
  require_within_limits(proposal);
  check_follows(proposal, state);
  for (const Change& change : proposal.request.changes) {
    if (change.operation == Operation::kApprovers) {
      require_usable_keys(
          parse_stored_approvers(proposal.contents.at(change.to), change.threshold));
    } else if (change.has_document()) {
      within(change.name, [&] { admit_document(change, proposal.contents); });
    }
  }
}

}  // namespace verbatim::gate
