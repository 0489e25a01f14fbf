#pragma once

#include <string>
#include <utility>
#include <vector>

#include "verifier/x509.h"

namespace verbatim::verifier {

// The root certificates at which a chain may end, known by their fingerprints.
class TrustRoots {
 public:
  // The CPU vendors' roots.
  static TrustRoots pinned();

  // Trusts `root` and nothing else, so that a simulation left on in production fails at once.
  // Whoever holds its key can make any evidence.
  static TrustRoots insecurely_only(const Certificate& root);

  bool trusts_for_snp(const Certificate& root) const;
  bool trusts_for_tdx(const Certificate& root) const { return root.fingerprint() == tdx_; }
  bool is_insecure() const { return insecure_; }

 private:
  TrustRoots(std::vector<std::string> snp, std::string tdx, bool insecure)
      : snp_(std::move(snp)), tdx_(std::move(tdx)), insecure_(insecure) {}

  std::vector<std::string> snp_;
  std::string tdx_;
  bool insecure_;
};

}  // namespace verbatim::verifier
