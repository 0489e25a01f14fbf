#include "operations/verify.h"

#include <algorithm>

#include "policy/loopholes.h"

namespace verbatim::operations {

void expect_initdata(initdata::Source source, verifier::Context& context) {
  context.policy_warnings.clear();
  for (const policy::Loophole& loophole : policy::find_loopholes(source.policy)) {
    context.policy_warnings.push_back({loophole.id, loophole.message});
  }
  context.expected.initdata = std::move(source);
}

Answer Verified::answer() const {
  switch (verification.checks.verdict()) {
    case verifier::Verdict::kAccepted:
      return Answer::kYes;
    case verifier::Verdict::kRejected:
      return Answer::kNo;
    case verifier::Verdict::kUndecided:
      break;
  }
  return Answer::kCannotDecide;
}

Attestation parse_attestation(std::string_view file) {
  if (auto token = verifier::parse_token(file)) return *std::move(token);
  return verifier::parse_evidence(file);
}

Verified verify_evidence(const Attestation& attestation, const verifier::Context& context,
                         const Strict* strict) {
  Verified verified = {
      std::visit([&](const auto& each) { return verifier::verify(each, context); }, attestation)};
  if (strict != nullptr) strict->judge(context, verified.verification);
  return verified;
}

Answer overall(std::span<const Answer> answers) {
  for (const Answer answer : {Answer::kBadInput, Answer::kNo, Answer::kCannotDecide}) {
    if (std::ranges::count(answers, answer) > 0) return answer;
  }
  return Answer::kYes;
}

}  // namespace verbatim::operations
