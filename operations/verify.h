#pragma once

#include <span>
#include <variant>

#include "operations/answer.h"
#include "operations/strict.h"
#include "verifier/verify.h"

namespace verbatim::operations {

// Requires evidence to bind `source`, and has each verdict warn of its policy's loopholes.
void expect_initdata(initdata::Source source, verifier::Context& context);

// The hardware's own word, or Trustee's.
using Attestation = std::variant<verifier::Evidence, verifier::Token>;
// Throws as verifier::parse_evidence() does.
Attestation parse_attestation(std::string_view file);

struct Verified {
  verifier::Verification verification;

  Answer answer() const;
};

// Does genuine hardware attest to what `context` expects? With `strict`, is the guest also fit for
// a secret? Threads may share the arguments.
Verified verify_evidence(const Attestation& attestation, const verifier::Context& context,
                         const Strict* strict = nullptr);

// For several pieces of evidence: the one that most needs attention.
Answer overall(std::span<const Answer> answers);

}  // namespace verbatim::operations
