#include "gate/guest.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/hex.h"
#include "base/text.h"
#include "verifier/event_log.h"

namespace verbatim::gate {
namespace {

namespace boot = verifier::boot;
using review::Fact;

constexpr std::string_view kList = "measurements";

// The approvers read the inputs, and Trustee compares only the registers. So the two must agree.
void require_proof(const boot::Guest& guest) {
  const auto require = [](bool holds, std::string_view name) {
    if (holds) return;
    throw BadInput(
        "guest_contradictory",
        fmt::format("its inputs do not give its {}; run `verbatim measure` again", name));
  };
  const boot::Inputs& inputs = guest.inputs;
  const auto& [rtmr0, rtmr1, rtmr2, rtmr3] = guest.rtmrs;
  if (inputs.snp) {
    require(measurement_of(*inputs.snp, inputs.cmdline.value_or("")) == guest.measurement,
            "measurement");
  }
  if (!inputs.tdx) return;
  const boot::TdxLaunch& launch = *inputs.tdx;
  if (!launch.rtmr0_digests.empty()) {
    require(verifier::replay(HashAlgorithm::kSha384, launch.rtmr0_digests) == rtmr0, "rtmr0");
  }
  if (launch.kernel_digest) {
    const bool has_separator = !launch.older.contains(boot::Older::kNoSeparator);
    require(boot::rtmr1_of(*launch.kernel_digest, has_separator) == rtmr1, "rtmr1");
  }
  if (inputs.cmdline || launch.initrd_digest) {
    const std::string line = cmdline_digest(inputs.cmdline.value_or(""), initrd_place_of(launch));
    require(boot::rtmr2_of(line, launch.initrd_digest) == rtmr2, "rtmr2");
  }
}

void add_fact(const std::string& label, const Json& value, std::vector<Fact>& facts) {
  if (!value.is_object()) {
    facts.push_back({label, value.is_string() ? value.string() : value.dump(), value.is_string()});
    return;
  }
  // The keys are those that parse_expectations() knows, so none is the proposer's text.
  for (const auto& [key, member] : value.object()) {
    add_fact(label == "inputs" ? key : fmt::format("{}.{}", label, key), member, facts);
  }
}

std::vector<Fact> facts_of(const boot::Guest& guest) {
  const boot::Inputs& inputs = guest.inputs;
  const bool has_inputs = inputs.snp || inputs.tdx;
  const bool is_line_measured = inputs.tdx || (inputs.snp && inputs.snp->kernel_sha256);
  std::vector<Fact> facts;
  for (const auto& [key, value] : to_json(guest)) {
    add_fact(key, value, facts);
    std::string& remark = facts.back().remark;
    if (key == "measurement" && !has_inputs) remark = "NOTHING here shows what this is made of";
    if (key == "measurement" && inputs.tdx) remark = "of the firmware, which is not shown here";
    if (key == "cmdline" && !is_line_measured) remark = "NOT PROVED by the registers";
    if (key == "shim") remark = "as the proposer says; `image check` tells";
  }
  if (!inputs.shim)
    facts.push_back({"shim", "NOT STATED", false, "`verify --strict` then takes it on trust"});
  return facts;
}

bool is_laxer_than_default(std::string_view key, const verifier::Expectations& expected) {
  if (key == "accepted_tcb_statuses") {
    return expected.accepted_tcb_statuses != std::set{verifier::tdx::Status::kUpToDate};
  }
  return (key == "allow_migration_agent" && expected.allow_migration_agent) ||
         (key == "vmpl" && expected.vmpl != 0);
}

}  // namespace

bool is_guest_file(std::string_view bytes) {
  try {
    // By its words, so that one with a stray comma gets JSON's error and not a manifest's.
    const std::string text = decode_text_file(bytes);
    const auto has = [&](std::string_view word) { return text.find(word) != text.npos; };
    const bool is_policy = has("package ") || has("[data]") || has("io.katacontainers.config.");
    return (has("\"measurement") || has("\"rtmr")) && !is_policy;
  } catch (const BadInput&) {
    return false;
  }
}

verifier::Expectations parse_guest(std::string_view content) {
  verifier::Expectations expected = verifier::parse_expectations(content);
  if (expected.report_data) {
    throw BadInput("guest_nonce",
                   "a nonce is for one verification; take \"nonce\" out of the file");
  }
  if (!expected.guests.empty()) return expected;
  if (!expected.measurement) {
    throw BadInput("expect_guests", "it has no \"measurement\"; give `measure` the --firmware");
  }
  expected.guests.push_back(expected.guest());
  expected.expect({});
  return expected;
}

std::string stored_guest(std::string_view bytes) {
  Json::Array guests;
  for (const boot::Guest& guest : parse_guest(bytes).guests) guests.emplace_back(to_json(guest));
  Json::Object members = Json::parse(decode_text_file(bytes)).object();
  std::erase_if(members, [](const auto& member) {
    boot::Guest ignored;
    return member.first == kList || read_guest_member(member.first, member.second, ignored);
  });
  std::ranges::sort(members, {}, &Json::Object::value_type::first);
  members.emplace_back(kList, std::move(guests));
  return verifier::expectations_text(members);
}

void require_stored_guest(std::string_view content, HashAlgorithm algorithm) {
  if (stored_guest(content) != content || algorithm != HashAlgorithm::kSha256) {
    throw BadInput("not_canonical", "the guest is not as `gate propose` writes it");
  }
  std::ranges::for_each(parse_guest(content).guests, require_proof);
}

std::vector<TrustedGuest> trusted_guests(Gate& gate, Time time) {
  std::vector<TrustedGuest> guests;
  for (const Revision* revision : gate.state().trusted_at(time)) {
    if (!revision->is_guest()) continue;
    const Files files = read_revision(gate.repository(), *revision, gate.state());
    guests.push_back({revision, within("the guest " + revision->name,
                                       [&] { return parse_guest(files.at(revision->content)); })});
  }
  return guests;
}

std::vector<review::Topic> topics_of_guest(std::string_view content) {
  const verifier::Expectations expected = parse_guest(content);
  std::vector<review::Topic> topics;
  topics.reserve(expected.guests.size() + 1);
  for (const boot::Guest& guest : expected.guests) {
    topics.push_back({fmt::format("Measurement {}", topics.size() + 1), facts_of(guest)});
  }
  review::Topic rest = {"What the platform must be, and may be"};
  const Json json = Json::parse(content);
  for (const auto& [key, value] : json.object()) {
    if (key == kList) continue;
    add_fact(key, value, rest.facts);
    if (is_laxer_than_default(key, expected)) rest.facts.back().remark = "WEAKER than the default";
  }
  topics.push_back(std::move(rest));
  return topics;
}

std::vector<verifier::GuestFinding> findings_of_guest(std::string_view content) {
  std::vector<verifier::GuestFinding> findings;
  for (const boot::Guest& guest : parse_guest(content).guests) {
    std::ranges::move(judge(guest.inputs), std::back_inserter(findings));
    const auto pinned = std::span(guest.rtmrs).first(3);
    if (guest.inputs.tdx && std::ranges::count(pinned, std::optional<std::string>()) > 0) {
      findings.push_back({"boot_not_pinned", "", "it lacks one of RTMR0 to RTMR2"});
    }
  }
  return findings;
}

}  // namespace verbatim::gate
