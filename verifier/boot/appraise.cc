#include "verifier/boot/appraise.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/hex.h"
#include "verifier/boot/cause.h"
#include "verifier/boot/cmdline.h"

namespace verbatim::verifier::boot {
namespace {

// The boot loader, what Linux loads, and a unified kernel image.
constexpr unsigned kBootPcrs[] = {4, 9, 11};

size_t differences(const Registers& found, const Guest& guest) {
  size_t count = guest.measurement == found.measurement ? 0 : 100;
  for (size_t i = 0; i < guest.rtmrs.size(); ++i) {
    if (guest.rtmrs[i] && (!found.rtmrs || guest.rtmrs[i] != (*found.rtmrs)[i])) ++count;
  }
  for (const auto& [index, value] : guest.pcrs) {
    if (!found.pcrs.contains(index) || found.pcrs.at(index) != value) ++count;
  }
  return count;
}

// Of the registers that the log speaks for, those that the evidence has.
std::map<unsigned, std::string> signed_values(const EventLog& log, const Registers& found) {
  std::map<unsigned, std::string> values;
  for (const auto& [index, replayed] : log.registers) {
    if (log.kind == EventLog::Kind::kTpm) {
      if (found.pcrs.contains(index)) values[index] = found.pcrs.at(index);
    } else if (found.rtmrs && (log.has_boot || index == 3 || !log.digests_of(index).empty())) {
      values[index] = found.rtmrs->at(index);
    }
  }
  return values;
}

Finding check_log(const EventLog& log, const Registers& found, const Expectations& expected) {
  const std::map<unsigned, std::string> values = signed_values(log, found);
  if (values.empty() || log.events.empty()) {
    return fail("event_log_mismatch",
                "the evidence has none of the registers that the log extends");
  }
  std::vector<std::string> fitting;
  std::vector<std::string> differing;
  for (const auto& [index, value] : values) {
    const std::string& replayed = log.registers.at(index);
    // The attestation agent extends this PCR without logging it.
    const bool has_initdata =
        log.kind == EventLog::Kind::kTpm && index == kInitdataPcr && expected.initdata &&
        value == digest(HashAlgorithm::kSha256, replayed + expected.initdata->host_data());
    (value == replayed || has_initdata ? fitting : differing).push_back(log.name_of(index));
  }
  if (!differing.empty()) {
    return fail("event_log_mismatch",
                fmt::format("the log does not replay to {}", fmt::join(differing, ", ")));
  }
  if (const Event* event = log.first_changed()) {
    return fail("event_changed",
                fmt::format("the data of event {}, at offset {:#x}, is not what was measured",
                            event - log.events.data(), event->offset));
  }
  return pass(fmt::format("{} events replay to {}", log.events.size(), fmt::join(fitting, ", ")));
}

void warn(GuestFinding finding, Verification& verification) {
  if (std::ranges::count(verification.guest_findings, finding.message, &GuestFinding::message) > 0)
    return;
  verification.warnings.push_back({finding.id, finding.message});
  verification.guest_findings.push_back(std::move(finding));
}

// A guest may send a log that nobody has asked for, so a fault in it only warns.
std::optional<EventLog> read_attached(std::string_view text, const Registers& found,
                                      const Expectations& expected, Verification& verification) {
  std::string fault;
  try {
    EventLog log = parse_event_log(text);
    const Finding finding = check_log(log, found, expected);
    if (finding.result == Result::kPass) {
      verification.checks.add("event_log", finding);
      return log;
    }
    fault = finding.message;
  } catch (const BadInput& error) {
    fault = error.what();
  }
  warn({"event_log_unusable", "", "the evidence's own event log was not used: " + fault},
       verification);
  return std::nullopt;
}

// Nothing if there is no way to tell.
std::optional<bool> is_measured(const std::string& cmdline, const Registers& found,
                                const Inputs& inputs, const EventLog* log) {
  if (!found.rtmrs) {
    if (!inputs.snp || !inputs.snp->kernel_sha256) return std::nullopt;
    return measurement_of(*inputs.snp, cmdline) == found.measurement;
  }
  const std::string& rtmr2 = (*found.rtmrs)[2];
  if (rtmr2 == rtmr2_of(cmdline_digest(cmdline, InitrdPlace::kNone), std::nullopt)) return true;
  std::optional<std::string> initrd = inputs.tdx ? inputs.tdx->initrd_digest : std::nullopt;
  if (log != nullptr) {
    const std::vector<std::string> digests = log->digests_of(2);
    if (digests.empty() || digests.size() > 2) return std::nullopt;
    initrd = digests.back();
  } else if (!inputs.tdx) {
    return std::nullopt;
  }
  return rtmr2 == rtmr2_of(cmdline_digest(cmdline, InitrdPlace::kPrefix), initrd) ||
         rtmr2 == rtmr2_of(cmdline_digest(cmdline, InitrdPlace::kSuffix), initrd);
}

Finding check_cmdline(std::optional<bool> measured) {
  if (!measured) {
    return undecided("cmdline_unproved",
                     "the line cannot be compared with the evidence; give what `measure "
                     "--write-expect` writes, or on TDX the --event-log of a direct boot");
  }
  if (*measured) return pass("the guest booted with this command line");
  return fail("cmdline_mismatch",
              "this line, with the other known inputs, is not what was measured");
}

// What the expectations leave to the host.
std::string unpinned(const Registers& found, const Expectations& expected) {
  std::vector<std::string> names;
  if (expected.azure_vtpm) {
    for (const unsigned index : kBootPcrs) {
      if (!expected.pcrs.contains(index)) names.push_back(fmt::format("PCR {}", index));
    }
  } else if (found.rtmrs) {
    for (size_t i = 0; i < 3; ++i) {
      if (!expected.rtmrs[i]) names.push_back(fmt::format("RTMR{}", i));
    }
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

bool fits(const Registers& found, const Guest& guest) { return differences(found, guest) == 0; }

void expect_nearest_guest(const Registers& found, Expectations& expected) {
  if (expected.guests.empty()) return;
  // Of two that fit as well, the one that says more.
  const auto distance = [&](const Guest& guest) {
    return std::tuple(differences(found, guest),
                      std::count(guest.rtmrs.begin(), guest.rtmrs.end(), std::nullopt),
                      SIZE_MAX - guest.pcrs.size(), !guest.inputs.cmdline);
  };
  expected.expect(*std::ranges::min_element(expected.guests, {}, distance));
}

void appraise(const Registers& found, const Logs& logs, const Expectations& expected,
              Verification& verification) {
  Checklist& checks = verification.checks;
  std::optional<EventLog> attached;
  const EventLog* log = nullptr;
  if (logs.given != nullptr) {
    const Finding finding = check_log(*logs.given, found, expected);
    checks.add("event_log", finding);
    if (finding.result == Result::kPass) log = logs.given;
  } else if (!logs.attached.empty()) {
    attached = read_attached(logs.attached, found, expected, verification);
    if (attached) log = &*attached;
  }
  const EventLog* boot_log =
      log != nullptr && log->kind == EventLog::Kind::kTdx && log->has_boot ? log : nullptr;

  Finding& measurement = checks[Check::kMeasurement];
  const bool differs = measurement.result == Result::kFail;
  // Forged evidence earns no search.
  if (differs && checks.is_authentic()) {
    if (const auto cause =
            find_cause(found, expected.guest(), {boot_log, expected.cmdline, expected.guests})) {
      measurement.cause = cause->id;
      measurement.message += "; " + cause->explanation;
    }
  }

  Inputs inputs = differs ? Inputs() : expected.inputs;
  if (expected.cmdline) inputs.cmdline = expected.cmdline;
  if (inputs.cmdline) {
    checks.add("cmdline",
               check_cmdline(is_measured(*inputs.cmdline, found, expected.inputs, boot_log)));
  } else if (log != nullptr) {
    inputs.cmdline = log->claimed_cmdline();
  }
  for (GuestFinding& finding : judge(inputs)) warn(std::move(finding), verification);
  // One entry must not hide what another says of the same guest.
  for (const Guest& guest : expected.guests) {
    if (!fits(found, guest)) continue;
    for (GuestFinding& finding : judge(guest.inputs)) warn(std::move(finding), verification);
  }

  if (const std::string names = unpinned(found, expected); !names.empty()) {
    verification.guest_findings.push_back(
        {"boot_not_pinned", "",
         "the host chooses part of what boots, since no value is expected of " + names});
  }
}

}  // namespace verbatim::verifier::boot
