#pragma once

#include <string>
#include <string_view>

#include "gate/approvers.h"
#include "gate/records.h"
#include "gate/repository.h"

namespace verbatim::gate {

// As it is stored. It carries the review that was signed, so it outlives the code that wrote that.
struct Approval {
  std::string statement;  // text_of(terms, request)
  std::string signature;  // As `ssh-keygen -Y sign` writes it.
  std::string review;
};

inline constexpr size_t kFilesPerApproval = 3;

// The files STEM.json, STEM.sig and STEM.review.
Approval read_approval(Repository& repository, const Commit& commit, const std::string& stem);
void add_files(const Approval& approval, const std::string& stem, Files& files);

struct ValidApproval {
  Approval stored;
  Signer signer;
  Terms terms;
};

// Whether one of `approvers`, other than the proposer, signed this request and this review, for a
// period that holds `time`. Throws BadInput with the reason why not.
ValidApproval check_approval(Approval approval, const Request& request, const Approvers& approvers,
                             Time time);

}  // namespace verbatim::gate
