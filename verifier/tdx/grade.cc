// The rules are those of Intel's Quote Verification Library (QVL), in its Verifiers/Checks.
//
// TEE_TCB_SVN starts with the TDX module's SVN and its major version. From major version 1, the
// module has levels of its own, and those two bytes are left out of the platform's comparison.

#include "verifier/tdx/grade.h"

#include <fmt/core.h>

#include <algorithm>

namespace verbatim::verifier::tdx {
namespace {

using enum Status;

constexpr size_t kModuleSvn = 0;
constexpr size_t kModuleMajor = 1;

uint8_t at(std::string_view svns, size_t index) { return static_cast<uint8_t>(svns.at(index)); }

// Each of these says what is below the level, and is empty if nothing is.
std::string shortfall(std::string_view name, uint64_t svn, uint64_t needed) {
  return svn >= needed ? "" : fmt::format("{} is {}, below {}", name, svn, needed);
}

std::string component_shortfall(std::string_view name, std::string_view svns,
                                std::string_view needed, size_t first) {
  for (size_t i = first; i < svns.size(); ++i) {
    if (at(svns, i) >= at(needed, i)) continue;
    return shortfall(fmt::format("{} component {}", name, i + 1), at(svns, i), at(needed, i));
  }
  return "";
}

std::string sgx_shortfall(const Platform& platform, const Level& level) {
  const std::string low = component_shortfall("SGX TCB", platform.sgx_svns, level.sgx_svns, 0);
  return low.empty() ? shortfall("PCESVN", platform.pce_svn, level.svn) : low;
}

std::string platform_shortfall(const Quote& quote, std::string_view svns, const Level& level) {
  std::string low = sgx_shortfall(*quote.platform, level);
  if (!low.empty()) return low;
  return component_shortfall("TDX TCB", svns, level.tdx_svns, at(svns, kModuleMajor) > 0 ? 2 : 0);
}

// The status of the first level that is reached. Its advisories go into `grade`.
template <typename Shortfall>
Status match(const std::vector<Level>& levels, Grade& grade, Shortfall shortfall_of) {
  std::string low = "Intel lists no level";
  for (const Level& level : levels) {
    low = shortfall_of(level);
    if (!low.empty()) continue;
    grade.advisories.insert(level.advisories.begin(), level.advisories.end());
    return level.status;
  }
  grade.shortfall += (grade.shortfall.empty() ? "" : ", ") + low;
  return kNoMatch;
}

bool needs_configuration(Status status) {
  return status == kConfigurationNeeded || status == kConfigurationAndSwHardeningNeeded ||
         status == kOutOfDateConfigurationNeeded || status == kRelaunchAdvisedConfigurationNeeded;
}

bool is_out_of_date(Status status) {
  return status == kOutOfDate || status == kOutOfDateConfigurationNeeded;
}

// A module or an enclave can only make the platform's status worse.
Status merge(Status platform, Status part) {
  if (platform >= kRevoked || part >= kRevoked) return std::max(platform, part);
  if (part == kUpToDate) return platform;
  return needs_configuration(platform) ? kOutOfDateConfigurationNeeded : kOutOfDate;
}

Grade grade_with(std::string_view svns, const Quote& quote, const TcbInfo& info,
                 const QeIdentity& identity) {
  Grade result = {.evaluation_data_number =
                      std::min(info.evaluation_data_number, identity.evaluation_data_number)};
  result.platform = match(info.levels, result, [&](const Level& level) {
    return platform_shortfall(quote, svns, level);
  });
  if (const uint8_t major = at(svns, kModuleMajor); major > 0) {
    const auto module = info.modules.find(major);
    result.module =
        match(module == info.modules.end() ? std::vector<Level>() : module->second.levels, result,
              [&](const Level& level) {
                return shortfall("the TDX module's SVN", at(svns, kModuleSvn), level.svn);
              });
  }
  result.quoting_enclave = match(identity.enclave.levels, result, [&](const Level& level) {
    return shortfall("the QE's ISVSVN", quote.qe_report.isv_svn, level.svn);
  });
  result.status =
      merge(merge(result.platform, result.module.value_or(kUpToDate)), result.quoting_enclave);
  return result;
}

}  // namespace

std::optional<Finding> identity_mismatch(const Quote& quote, const TcbInfo& info,
                                         const QeIdentity& identity) {
  const uint8_t major = at(quote.body.tee_tcb_svn, kModuleMajor);
  if (major > 0 && !info.modules.contains(major)) {
    return fail("module_unknown",
                fmt::format("the TCB info has no TDX module of major version {}", major));
  }
  const Identity& module = major > 0 ? info.modules.at(major) : info.first_module;
  if (quote.body.mr_signer_seam != module.mr_signer ||
      !module.attributes.matches(quote.body.seam_attributes)) {
    return fail("module_mismatch",
                "the TDX module's signer or attributes are not those in the TCB info");
  }
  const EnclaveReport& report = quote.qe_report;
  if (report.mr_signer != identity.enclave.mr_signer ||
      report.isv_prod_id != identity.isv_prod_id ||
      !identity.enclave.attributes.matches(report.attributes) ||
      !identity.miscselect.matches(report.miscselect)) {
    return fail(
        "qe_identity_mismatch",
        "the QE's signer, product, attributes or MISCSELECT are not those in the QE identity");
  }
  return std::nullopt;
}

// A module can be updated under a running guest. TEE_TCB_SVN is then the one that launched it, and
// TEE_TCB_SVN_2 the one that runs now. If only the first is stale, a relaunch is the cure.
Grade grade(const Quote& quote, const TcbInfo& info, const QeIdentity& identity) {
  Grade launch = grade_with(quote.body.tee_tcb_svn, quote, info, identity);
  if (quote.body.tee_tcb_svn2.empty() || launch.status == kNoMatch) return launch;
  const Grade current = grade_with(quote.body.tee_tcb_svn2, quote, info, identity);
  if (current.status >= kRevoked) {
    launch.status = current.status;
    launch.shortfall = "in TEE_TCB_SVN_2, " + current.shortfall;
  } else if (is_out_of_date(launch.status) &&
             current.status <= kConfigurationAndSwHardeningNeeded) {
    launch.status = needs_configuration(launch.status) || needs_configuration(current.status)
                        ? kRelaunchAdvisedConfigurationNeeded
                        : kRelaunchAdvised;
  }
  return launch;
}

}  // namespace verbatim::verifier::tdx
