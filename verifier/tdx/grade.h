#pragma once

#include <optional>
#include <set>
#include <string>

#include "verifier/check.h"
#include "verifier/tdx/documents.h"
#include "verifier/tdx/quote.h"

namespace verbatim::verifier::tdx {

// Intel's judgement of the three parts that a quote depends on.
struct Grade {
  Status status;  // Of all three together.
  Status platform;
  std::optional<Status> module;  // Major version 0 is graded as part of the platform.
  Status quoting_enclave;
  std::set<std::string> advisories;
  uint64_t evaluation_data_number;  // The lower of the two documents'.
  std::string shortfall;            // For kNoMatch, what is too low.
};

// Why the documents do not describe this quote's module or enclave.
std::optional<Finding> identity_mismatch(const Quote& quote, const TcbInfo& info,
                                         const QeIdentity& identity);

// For a quote that has a platform and no identity mismatch.
Grade grade(const Quote& quote, const TcbInfo& info, const QeIdentity& identity);

}  // namespace verbatim::verifier::tdx
