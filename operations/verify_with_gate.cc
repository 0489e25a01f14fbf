#include "operations/verify_with_gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gate/admission.h"
#include "review/waivers.h"
#include "verifier/boot/appraise.h"
#include "verifier/tee.h"

namespace verbatim::operations {
namespace {

using gate::Revision;
using gate::TrustedGuest;
using verifier::Check;
using verifier::Result;

// This only picks the documents to expect. The verifier decides whether the evidence binds one.
bool claims(const Attestation& attestation, const Revision& workload) {
  return std::visit(
      [&](const auto& each) { return verifier::claims_initdata(each, workload.digest); },
      attestation);
}

std::optional<verifier::boot::Registers> registers_in(const Attestation& attestation) {
  if (const auto* token = std::get_if<verifier::Token>(&attestation)) return token->registers;
  return registers_of(std::get<verifier::Evidence>(attestation));
}

std::string describe(const Revision& revision) {
  std::string text =
      fmt::format("the approved {} {}", revision.is_guest() ? "guest" : "workload", revision.name);
  if (!revision.is_old) return text;
  return fmt::format("{}, as it was before; that is trusted until {}", text,
                     gate::end_of(revision.until));
}

// What the guest's approvers signed, and from `own` what belongs to this one verification.
verifier::Expectations with_guest(verifier::Expectations approved, verifier::Expectations own) {
  approved.report_data = std::move(own.report_data);
  approved.challenge = std::move(own.challenge);
  approved.cmdline = std::move(own.cmdline);
  approved.initdata = std::move(own.initdata);
  return approved;
}

}  // namespace

// How the evidence compares with the gate's guests.
struct GateVerifier::Fit {
  std::vector<const TrustedGuest*> guests;
  // All of their entries that fit, so that one cannot hide what another says of the same guest. If
  // none does, all of the gate's, in which the verifier looks for the cause.
  std::vector<verifier::boot::Guest> entries;
};

void add_names(const VerifiedByGate& verified, Json::Object& object) {
  std::set<std::string> workloads;
  std::set<std::string> guests;
  for (const Revision* revision : verified.running) {
    (revision->is_guest() ? guests : workloads).insert(revision->name);
  }
  object.emplace_back("workloads", Json::Array(workloads.begin(), workloads.end()));
  object.emplace_back("guests", Json::Array(guests.begin(), guests.end()));
}

GateVerifier::GateVerifier(gate::Gate& gate, const verifier::Context& context,
                           GateQuestion question)
    : gate_(gate), context_(context), question_(std::move(question)) {
  const gate::State& state = gate.state();
  for (const Check check : {Check::kInitdata, Check::kMeasurement}) {
    if (!context.skips.contains(check) || (check == Check::kMeasurement && !state.decides_guests))
      continue;
    throw BadInput(
        "usage",
        fmt::format("{} cannot be skipped: it is a check that consults the gate", name_of(check)));
  }
  if (question_.baseline && state.format != gate::Format::kOne) {
    throw BadInput("usage",
                   "with a gate, the approvers waive findings: give --baseline to `gate propose`");
  }
  if (question_.workload) gate::require_name(*question_.workload);
  const std::optional<initdata::Source>& given = context.expected.initdata;
  const std::string content = given ? gate::sha256_of(given->measured) : "";
  workloads_ = state.trusted_at(context.time);
  std::erase_if(workloads_, [&](const Revision* revision) {
    return revision->is_guest() || (given && revision->content != content) ||
           (question_.workload && revision->name != question_.workload);
  });
  guests_ = trusted_guests(gate, context.time);
}

gate::Files GateVerifier::files_of(const Revision& revision) const {
  const std::scoped_lock lock(mutex_);
  if (!files_.contains(&revision)) {
    files_.emplace(&revision, read_revision(gate_.repository(), revision, gate_.state()));
  }
  return files_.at(&revision);
}

const Strict& GateVerifier::strict_for(Pair workload_and_guest) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = stricts_.find(workload_and_guest); found != stricts_.end())
    return found->second;
  policy::audit::Baseline waivers = question_.baseline.value_or(policy::audit::Baseline());
  for (const Revision* revision : {workload_and_guest.first, workload_and_guest.second}) {
    if (revision == nullptr || revision->waivers.empty()) continue;
    const policy::audit::Baseline signed_ones = within(describe(*revision), [&] {
      return review::read_baseline(files_of(*revision).at(revision->waivers));
    });
    for (const auto& [pattern, entry] : signed_ones.entries()) waivers.add(pattern, entry.reason);
  }
  return stricts_.try_emplace(workload_and_guest, std::move(waivers)).first->second;
}

std::vector<const Revision*> GateVerifier::claimed_workloads(const Attestation& attestation) const {
  std::vector<const Revision*> claimed;
  std::ranges::copy_if(workloads_, std::back_inserter(claimed),
                       [&](const Revision* workload) { return claims(attestation, *workload); });
  return claimed;
}

GateVerifier::Fit GateVerifier::fit_of(const Attestation& attestation) const {
  const auto registers = registers_in(attestation);
  Fit fit;
  for (const TrustedGuest& guest : guests_) {
    const size_t before = fit.entries.size();
    std::ranges::copy_if(guest.expected.guests, std::back_inserter(fit.entries),
                         [&](const auto& entry) { return registers && fits(*registers, entry); });
    if (fit.entries.size() > before) fit.guests.push_back(&guest);
  }
  if (!fit.guests.empty()) return fit;
  for (const TrustedGuest& guest : guests_) {
    std::ranges::copy(guest.expected.guests, std::back_inserter(fit.entries));
  }
  return fit;
}

verifier::Finding GateVerifier::not_approved(const Attestation& attestation) const {
  std::string message = fmt::format("the evidence carries no digest that the gate accepts at {}",
                                    gate_.state().head());
  for (const auto& [name, entry] : gate_.state().entries) {
    for (const Revision& revision : entry.revisions) {
      if (revision.holds_at(context_.time) || revision.is_guest() || !claims(attestation, revision))
        continue;
      message += fmt::format("; it has an old one of {}, whose time ended at {}", name,
                             verifier::format_time(*revision.until));
    }
  }
  return verifier::fail("not_approved", message);
}

// Either may be null, if the evidence fits none.
Verified GateVerifier::verify_as(const Attestation& attestation, const Revision* workload,
                                 const TrustedGuest* guest, const Fit& fit) const {
  const bool decides_guests = gate_.state().decides_guests;
  verifier::Context own = context_;
  if (workload != nullptr && !own.expected.initdata) {
    initdata::Source source = gate::parse_document(workload->document, workload->algorithm,
                                                   files_of(*workload).at(workload->content));
    source.place = describe(*workload);
    expect_initdata(std::move(source), own);
  }
  verifier::Context used = own;
  if (decides_guests) {
    used.expected =
        with_guest(guest != nullptr ? guest->expected : verifier::Expectations(), own.expected);
    used.expected.guests = fit.entries;
  }
  Verified verified = verify_evidence(attestation, used);
  verifier::Checklist& checks = verified.verification.checks;
  if (workload == nullptr && checks[Check::kInitdata].result != Result::kFail) {
    checks[Check::kInitdata] = not_approved(attestation);
  }
  verifier::Finding& measurement = checks[Check::kMeasurement];
  if (decides_guests && guest == nullptr) {
    const std::string cause = measurement.result == Result::kFail ? "; " + measurement.message : "";
    measurement = {Result::kFail, "guest_not_approved",
                   "the evidence is of no guest that the gate accepts" + cause, measurement.cause};
  } else if (guest != nullptr && measurement.result == Result::kPass) {
    measurement.message += ": " + describe(*guest->revision);
  }
  if (guest != nullptr && question_.has_own_expectations && verified.answer() == Answer::kYes) {
    verifier::Expectations& expected = own.expected;
    if (!expected.measurement && expected.guests.empty())
      expected.measurement = fit.entries[0].measurement;
    expected.azure_vtpm |= guest->expected.azure_vtpm;
    Verified narrowed = verify_evidence(attestation, own);
    if (narrowed.answer() != Answer::kYes) verified = std::move(narrowed);
  }
  if (question_.is_strict) {
    strict_for({workload, guest != nullptr ? guest->revision : nullptr})
        .judge(used, verified.verification);
  }
  return verified;
}

VerifiedByGate GateVerifier::verify(const Attestation& attestation) const {
  const std::vector<const Revision*> workloads = claimed_workloads(attestation);
  const Fit fit = fit_of(attestation);
  const auto or_null = [](auto items) {
    if (items.empty()) items.push_back(nullptr);
    return items;
  };
  // Names with the same document can differ in their waivers. Any that the approvers signed will
  // do.
  std::optional<Verified> best;
  for (const Revision* workload : or_null(workloads)) {
    for (const TrustedGuest* guest : or_null(fit.guests)) {
      if (best && best->answer() == Answer::kYes) break;
      Verified verified = verify_as(attestation, workload, guest, fit);
      if (!best || verified.answer() == Answer::kYes) best = std::move(verified);
    }
  }
  VerifiedByGate result = {std::move(best).value()};
  const verifier::Checklist& checks = result.verification.checks;
  if (checks[Check::kInitdata].result == Result::kPass) result.running = workloads;
  if (checks[Check::kMeasurement].result != Result::kPass) return result;
  for (const TrustedGuest* guest : fit.guests) result.running.push_back(guest->revision);
  return result;
}

}  // namespace verbatim::operations
