#include "gate/attested.h"

#include <fmt/core.h>

#include "gate/admission.h"
#include "policy/loopholes.h"

namespace verbatim::gate {
namespace {

using verifier::Check;

constexpr unsigned kInitdataPcr = 8;

// This only picks the document to expect. The verifier decides whether the evidence binds it.
bool claims(const verifier::Evidence& evidence, const Revision& revision) {
  if (evidence.vtpm && evidence.vtpm->quote) {
    const auto& pcrs = evidence.vtpm->quote->pcrs;
    return pcrs.contains(kInitdataPcr) && pcrs.at(kInitdataPcr) == revision.vtpm_pcr();
  }
  if (const auto* quote = std::get_if<verifier::tdx::Quote>(&evidence.hardware)) {
    return quote->body.mr_config_id == revision.mr_config_id();
  }
  return std::get<verifier::snp::Report>(evidence.hardware).host_data == revision.host_data();
}

verifier::Context expecting(const Revision& revision, verifier::Context context) {
  initdata::Source& source =
      context.expected.initdata.emplace(parse_document(revision.request, revision.content));
  source.place = "the approved workload " + revision.request.name;
  for (const policy::Loophole& loophole : policy::find_loopholes(source.policy)) {
    context.policy_warnings.push_back({loophole.id, loophole.message});
  }
  return context;
}

}  // namespace

Attested verify_against(const State& state, const verifier::Evidence& evidence,
                        const verifier::Context& context) {
  const std::optional<initdata::Source>& given = context.expected.initdata;
  std::vector<std::string> names;
  for (const auto& [name, revision] : state.workloads) {
    if (given && given->measured != revision.content) continue;
    if (claims(evidence, revision)) names.push_back(name);
  }
  Attested attested = {names.empty() || given
                           ? verify(evidence, context)
                           : verify(evidence, expecting(state.workloads.at(names[0]), context))};
  verifier::Finding& finding = attested.verification.checks[Check::kInitdata];
  if (names.empty() && finding.result != verifier::Result::kFail) {
    finding = verifier::fail(
        "not_approved",
        fmt::format("the evidence carries no digest that the gate accepts at {}", state.head()));
  }
  if (finding.result == verifier::Result::kPass) attested.workloads = std::move(names);
  return attested;
}

}  // namespace verbatim::gate
