#include "operations/strict.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/byte_reader.h"
#include "base/error.h"
#include "base/escape.h"
#include "review/document_audit.h"
#include "review/waivers.h"

namespace verbatim::operations {
namespace {

namespace audit = policy::audit;
using verifier::Obstacle;
using verifier::Result;

Obstacle obstacle_of(const audit::Report& report, const audit::Finding& finding) {
  const std::string place =
      finding.container ? " in " + quote_start(report.containers.at(*finding.container).name) : "";
  Obstacle obstacle = {{std::string(finding.kind->id), finding.subject,
                        fmt::format("{}{}: {}", finding.kind->summary, place, finding.detail)},
                       finding.waiver};
  if (obstacle.waiver && !review::can_be_waived(finding.type())) {
    obstacle.waiver.reset();
    obstacle.finding.message += "; no baseline can waive that";
  }
  return obstacle;
}

}  // namespace

std::vector<Obstacle> Strict::obstacles_in(const initdata::Source& source) const {
  const auto [known, is_new] = by_digest_.try_emplace(source.digest());
  if (!is_new) return known->second;
  // This stands if the audit ends in any other exception.
  known->second = {{{"policy_undecided", "", "the policy could not be audited"}}};
  try {
    audit::Report report = review::audit_document(source, {});
    baseline_.waive(report, source.workload);
    std::vector<Obstacle> obstacles;
    for (const audit::Finding& finding : report.findings) {
      if (review::needs_waiver(*finding.kind)) obstacles.push_back(obstacle_of(report, finding));
    }
    known->second = std::move(obstacles);
  } catch (const Error& error) {
    known->second[0].finding.message += fmt::format(": {}", error.what());
  }
  return known->second;
}

void Strict::judge(const verifier::Context& context, verifier::Verification& verification) const {
  std::vector<Obstacle>& obstacles = verification.obstacles;
  bool has_cmdline = false;
  for (const auto& [id, finding] : verification.checks.all()) {
    has_cmdline |= id == "cmdline";
    if (finding->result != Result::kSkipped) continue;
    obstacles.push_back(
        {{"check_skipped", std::string(id), fmt::format("the check {} was skipped", id)}});
  }
  if (context.expected.report_data && is_all_zero(*context.expected.report_data)) {
    obstacles.push_back(
        {{"nonce_zero", "", "a nonce of zeros does not show that the evidence is fresh"}});
  }
  const std::scoped_lock lock(mutex_);
  if (context.expected.initdata) {
    std::ranges::copy(obstacles_in(*context.expected.initdata), std::back_inserter(obstacles));
  }
  const auto add = [&](const verifier::GuestFinding& finding) {
    obstacles.push_back({finding, review::weakens_guest(finding.id)
                                      ? baseline_.waiver_of(finding.id, finding.subject)
                                      : std::nullopt});
  };
  std::ranges::for_each(verification.guest_findings, add);
  for (const verifier::Warning& warning : verification.warnings) {
    const auto is_the_same = [&](const Obstacle& obstacle) {
      return obstacle.finding.id == warning.id;
    };
    if (std::ranges::none_of(obstacles, is_the_same)) add({warning.id, "", warning.message});
  }

  std::set<std::string_view> standing;
  for (const Obstacle& obstacle : obstacles) {
    if (!obstacle.waiver) standing.insert(obstacle.finding.id);
  }
  verifier::Finding finding = verifier::pass(
      has_cmdline
          ? "nothing stands against the boot chain, its command line or the policy"
          : "nothing stands against the boot chain or the policy; the command line is not known");
  if (!standing.empty()) {
    finding = verifier::fail("finding_stands",
                             fmt::format("not fit for a secret: {}", fmt::join(standing, ", ")));
  } else if (verification.checks.verdict() != verifier::Verdict::kAccepted) {
    finding = verifier::undecided("checks_not_passed", "needs every other check to pass");
  }
  verification.checks.add("strict", std::move(finding));
}

}  // namespace verbatim::operations
