#include "gate/admission.h"

#include <fmt/core.h>

#include "gate/refusal.h"
#include "initdata/measured.h"
#include "policy/audit/decoders.h"
#include "policy/harden/known_rules.h"
#include "policy/policy_data.h"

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

}  // namespace

initdata::Source parse_document(const Request& request, const std::string& content) {
  initdata::Source source = request.is_bare_policy ? initdata::source_from_policy(content)
                                                   : initdata::source_from_toml(content);
  if (source.algorithm != request.algorithm) {
    throw Refusal("wrong_algorithm", "the request names another algorithm than the document does");
  }
  return source;
}

void require_agreement(const initdata::Source& source) {
  if (!source.disagreements.empty()) refuse_difference(source.disagreements.front());
  if (source.policy) require_one_policy_data(*source.policy);
}

void admit(const Proposal& proposal, const State& state) {
  const Request& request = proposal.request;
  if (proposal.content.size() > kMaxContentSize || proposal.note.size() > kMaxNoteSize) {
    throw BadInput("too_large", fmt::format("a document may have {} bytes, and a note {}",
                                            kMaxContentSize, kMaxNoteSize));
  }
  check_follows(proposal, state);
  if (request.operation == Operation::kApprovers) {
    require_usable_keys(parse_stored_approvers(proposal.content, request.threshold));
  } else if (request.has_document()) {
    require_agreement(parse_document(request, proposal.content));
  }
}

}  // namespace verbatim::gate
