#include "operations/verify_with_gate.h"

#include <fmt/core.h>

#include "gate/admission.h"
#include "verifier/tee.h"

namespace verbatim::operations {
namespace {

// This only picks the documents to expect. The verifier decides whether the evidence binds one.
std::vector<std::string> claimed_workloads(const Attestation& attestation,
                                           const std::optional<initdata::Source>& given,
                                           const gate::State& state) {
  std::vector<std::string> names;
  for (const auto& [name, revision] : state.workloads) {
    if (given && given->measured != revision.content) continue;
    const auto claims = [&digest = revision.digest](const auto& each) {
      return verifier::claims_initdata(each, digest);
    };
    if (std::visit(claims, attestation)) names.push_back(name);
  }
  return names;
}

verifier::Context expecting(const gate::Revision& revision, verifier::Context context) {
  initdata::Source source = parse_document(revision.request, revision.content);
  source.place = "the approved workload " + revision.request.name;
  expect_initdata(std::move(source), context);
  return context;
}

}  // namespace

Verified verify_with_gate(const Attestation& attestation, const verifier::Context& context,
                          const gate::State& state, const Strict* strict) {
  const std::optional<initdata::Source>& given = context.expected.initdata;
  std::vector<std::string> names = claimed_workloads(attestation, given, state);
  const verifier::Context used =
      names.empty() || given ? context : expecting(state.workloads.at(names[0]), context);
  Verified verified = verify_evidence(attestation, used);
  verifier::Finding& finding = verified.verification.checks[verifier::Check::kInitdata];
  if (names.empty() && finding.result != verifier::Result::kFail) {
    finding = verifier::fail(
        "not_approved",
        fmt::format("the evidence carries no digest that the gate accepts at {}", state.head()));
  }
  if (finding.result == verifier::Result::kPass) verified.workloads = std::move(names);
  if (strict != nullptr) strict->judge(used, verified.verification);
  return verified;
}

}  // namespace verbatim::operations
