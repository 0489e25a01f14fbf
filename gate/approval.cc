#include "gate/approval.h"

#include <fmt/core.h>

#include <algorithm>

#include "gate/refusal.h"
#include "gate/signature.h"

namespace verbatim::gate {

Approval read_approval(Repository& repository, const Commit& commit, const std::string& stem) {
  return {repository.file(commit, stem + ".json", kMaxRecordSize),
          repository.file(commit, stem + ".sig", kMaxRecordSize),
          repository.file(commit, stem + ".review", kMaxReviewSize)};
}

void add_files(const Approval& approval, const std::string& stem, Files& files) {
  files[stem + ".json"] = approval.statement;
  files[stem + ".sig"] = approval.signature;
  files[stem + ".review"] = approval.review;
}

ValidApproval check_approval(Approval approval, const Request& request, const Approvers& approvers,
                             Time time) {
  const std::string key = claimed_key(approval.signature);
  const auto signer = std::ranges::find(approvers.signers, key, &Signer::key);
  if (signer == approvers.signers.end()) {
    throw Refusal("not_an_approver",
                  fmt::format("the key {} is no approver's", Signer{.key = key}.fingerprint()));
  }
  if (signer->may_be(request.proposer)) {
    throw Refusal("self_approval", fmt::format("{} proposed this change, and so cannot approve it",
                                               signer->person()));
  }
  verify_signature(approval.signature, approval.statement, *signer);
  Terms terms = within("the statement", [&] { return parse_terms(approval.statement, request); });
  if (terms.review_digest != sha256_of(approval.review)) {
    throw Refusal("review_swapped", "the stored review is not the one that was signed");
  }
  if (time < terms.not_before || time >= terms.expires) {
    throw Refusal(
        time < terms.not_before ? "approval_not_yet_valid" : "approval_expired",
        fmt::format("{}'s approval holds from {} until {}", signer->person(),
                    verifier::format_time(terms.not_before), verifier::format_time(terms.expires)));
  }
  return {std::move(approval), *signer, std::move(terms)};
}

}  // namespace verbatim::gate
