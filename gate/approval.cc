#include "gate/approval.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/base64.h"
#include "base/byte_reader.h"
#include "gate/refusal.h"

namespace verbatim::gate {
namespace {

// The key that a signature says it is from, as in OpenSSH's PROTOCOL.sshsig. It only picks the key
// with which ssh-keygen then verifies.
std::string claimed_key(std::string_view armoured) {
  constexpr std::string_view kBegin = "-----BEGIN SSH SIGNATURE-----\n";
  constexpr std::string_view kEnd = "\n-----END SSH SIGNATURE-----\n";
  if (armoured.starts_with(kBegin) && armoured.substr(kBegin.size()).ends_with(kEnd)) {
    const std::string bytes = from_base64(without_line_breaks(
        armoured.substr(kBegin.size(), armoured.size() - kBegin.size() - kEnd.size())));
    ByteReader reader(bytes);
    reader.skip(10, "the signature's preamble and version");
    return std::string(reader.bytes(reader.big_endian<uint32_t>("the key's length"), "the key"));
  }
  throw Refusal("signature_invalid", "there is no SSH signature");
}

void verify_signature(const Approval& approval, const Signer& signer) {
  const MemoryFile allowed(fmt::format("approver {}\n", signer.public_key()));
  const MemoryFile signature(approval.signature);
  const Finished verified =
      Program{.words = {"ssh-keygen", "-Y", "verify", "-f", allowed.path(), "-I", "approver", "-n",
                        std::string(kSignatureNamespace), "-s", signature.path()},
              .input = approval.statement}
          .run();
  if (verified.succeeded()) return;
  // It fails in the same way where it cannot work at all, as for a user without a name.
  if (verified.exit_code < 0 || !list_fingerprints({signer}).succeeded()) {
    throw CannotDecide("cannot_run",
                       "ssh-keygen cannot check signatures here: " + verified.complaint());
  }
  throw Refusal("signature_invalid", fmt::format("this is not {}'s signature of it: {}",
                                                 signer.person(), verified.complaint()));
}

}  // namespace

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
  verify_signature(approval, *signer);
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
