#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/process.h"

namespace verbatim::gate {

// Keeps a signature made for Git or a file from counting as an approval, and the reverse.
inline constexpr std::string_view kSignatureNamespace = "verbatim-gate";

// One line of an allowed-signers file. Lines with the same names are one person's keys.
struct Signer {
  std::vector<std::string> names;
  std::string key_type;
  std::string key;  // In SSH's wire format.

  const std::string& person() const { return names.front(); }
  // As `ssh-keygen -l` prints it.
  std::string fingerprint() const;
  // As in a .pub file, without a comment.
  std::string public_key() const;
  // Errs towards yes: case does not count, and "ops" is "ops@example.com".
  bool may_be(std::string_view identity) const;
};

struct Approvers {
  std::vector<Signer> signers;  // Sorted.
  size_t threshold = 1;

  size_t people() const;
  // The stored form: an allowed-signers file without options or comments.
  std::string text() const;
};

// OpenSSH's allowed-signers format, without what would blur who counts: patterns, certificate
// authorities, dates, and one key for two people. Throws BadInput with the line.
Approvers parse_approvers(std::string_view text, size_t threshold);

// Takes only what Approvers::text() writes.
Approvers parse_stored_approvers(std::string_view text, size_t threshold);

// Runs `ssh-keygen -l` on the keys.
Finished list_fingerprints(const std::vector<Signer>& signers);

// Has ssh-keygen confirm that each key is usable, and in its only encoding. Throws BadInput.
void require_usable_keys(const Approvers& approvers);

}  // namespace verbatim::gate
