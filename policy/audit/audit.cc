#include "policy/audit/audit.h"

#include <algorithm>

#include "policy/audit/context.h"
#include "policy/audit/decoders.h"
#include "policy/audit/guard_checks.h"
#include "policy/audit/honest_checks.h"
#include "policy/audit/listed_containers.h"
#include "policy/audit/own_rules.h"
#include "policy/audit/parts.h"
#include "policy/audit/pod_checks.h"
#include "policy/loopholes.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;

constexpr std::string_view kTriedKinds[] = {kCreateContainer,    kExecProcess,
                                            "CopyFileRequest",   "CreateSandboxRequest",
                                            "ReadStreamRequest", "WriteStreamRequest"};

void check_loopholes(const std::optional<std::string>& policy, Report& report) {
  for (Loophole& loophole : find_loopholes(policy)) {
    add_finding(report, loophole.type(), std::move(loophole.message), std::move(loophole.example));
  }
}

// Returns the containers: those listed, or else those found.
model::PolicyData check_requests(const rego::Outline& outline, const Recognition& recognition,
                                 ContainerMemory* memory, Report& report) {
  const RecognisedRules& rules = recognition.rules;
  model::PolicyData data(outline.policy());
  RequestSearch search(outline, !rules.are_understood());
  check_pod(search, data, report);
  if (recognition.guard) {
    check_guard(data, *recognition.guard, report);
    return data;
  }
  check_streams(search, report);
  if (data.has_container_list) check_listed_containers(outline, data, memory, report);
  if (rules.name) {
    if (!data.has_container_list) {
      add_finding(report, kPolicyUndecided, "policy_data has no list of containers");
    }
    return data;
  }
  add_finding(report, kRulesUnknown, "their fingerprint is " + rules.fingerprint).subject =
      rules.fingerprint;
  check_any_container_and_exec(search, report);
  if (!data.has_container_list) data = check_unlisted_containers(search, report);
  for (const std::string_view kind : kTriedKinds) {
    report.requests.emplace_back(kind, allowance_of(outline.policy(), kind));
  }
  if (search.is_exhausted())
    report.undecided.emplace_back("some requests, past the search's limit");
  return data;
}

void check_policy(const std::string& text, const Extras& extras, Report& report) {
  const rego::Outline outline{rego::Policy(text)};
  const Recognition recognition = recognise_with_version(outline);
  report.rules = recognition.rules;
  for (const std::string& detail : decoder_differences(outline)) {
    add_finding(report, kDecoderDifference, detail);
  }
  const model::PolicyData data = check_requests(outline, recognition, extras.memory, report);
  check_start(outline, recognition, report);
  if (data.has_container_list) {
    check_privileges(data, report);
    check_disagreements(outline, recognition, data, extras.pod, report);
  }
  add_parts(data, report);
  add_gains_of_exec(report);
  add_lines(outline, report);
  if (data.has_container_list && !recognition.guard) recommend_guard(report);
}

}  // namespace

Report audit(const std::optional<std::string>& policy, std::span<const std::string> disagreements) {
  return audit(policy, disagreements, Extras());
}

Report audit(const std::optional<std::string>& policy, std::span<const std::string> disagreements,
             const Extras& extras) {
  Report report;
  check_loopholes(policy, report);
  if (policy) check_policy(*policy, extras, report);
  for (const std::string& detail : disagreements) add_finding(report, kDecoderDifference, detail);
  std::ranges::stable_sort(report.findings, {}, &Finding::kind);
  return report;
}

bool fails(const Report& report, Severity threshold) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return !finding.waiver && finding.kind->severity >= threshold;
  });
}

}  // namespace verbatim::policy::audit
