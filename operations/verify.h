#pragma once

#include <span>

#include "operations/answer.h"
#include "verifier/verify.h"

namespace verbatim::operations {

// Requires evidence to bind `source`, and has each verdict warn of its policy's loopholes.
void expect_initdata(initdata::Source source, verifier::Context& context);

struct Verified {
  verifier::Verification verification;
  // With a gate: those whose digest authentic evidence carries. Two names may have one document.
  std::vector<std::string> workloads;

  Answer answer() const;
};

// Does genuine hardware attest to what `context` expects? Threads may share the arguments.
Verified verify_evidence(const verifier::Evidence& evidence, const verifier::Context& context);

// For several pieces of evidence: the one that most needs attention.
Answer overall(std::span<const Answer> answers);

}  // namespace verbatim::operations
