#include "gate/authority/approve.h"

#include "base/escape.h"
#include "base/file.h"
#include "gate/inbox.h"

namespace verbatim::gate {
namespace {

// The statement goes by file, which leaves the terminal to ssh-keygen.
std::string sign(const std::string& statement, const std::string& key) {
  const ScratchFolder folder;
  const std::string path = folder.path() + "/approval";
  write_file(path, statement);
  const Program signer = {.words = {"ssh-keygen", "-q", "-Y", "sign", "-f", key, "-n",
                                    std::string(kSignatureNamespace), path}};
  if (!signer.run_attended()) {
    throw BadInput("cannot_sign", printable(key) + ": ssh-keygen could not sign with it");
  }
  return read_file(path + ".sig", kMaxRecordSize);
}

}  // namespace

ValidApproval approve(Gate& gate, const Request& request, const Review& review,
                      const std::string& key, Time now, Time expires) {
  if (expires <= now) throw BadInput("usage", "the approval would have expired already");
  const std::string statement =
      text_of(Terms{review.renderer, review.digest(), now - kClockSkew, expires}, request);
  ValidApproval approval = check_approval({statement, sign(statement, key), review.text}, request,
                                          gate.state().approvers, now);
  Files files;
  add_files(approval.stored, std::string(kWaitingApprovalStem), files);
  const std::string ref = approval_ref(request, approval.signer);
  Repository& repository = gate.repository();
  const std::string commit = repository.write_commit(files, "", "Approval\n");
  require_done(gate.move(ref, repository.refs(ref)[ref], commit));
  return approval;
}

}  // namespace verbatim::gate
