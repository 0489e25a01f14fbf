#include "verifier/snp/appraise.h"

#include <fmt/core.h>

#include <algorithm>

#include "verifier/appraise.h"

namespace verbatim::verifier::snp {
namespace {

// "snp 22 is below the minimum of 24", for each component that is.
std::string shortfalls(const Tcb& tcb, const Tcb& minimum) {
  std::string text;
  for (const auto& [component, level] : tcb) {
    if (!minimum.contains(component) || level >= minimum.at(component)) continue;
    text += fmt::format("{}{} {} is below the minimum of {}", text.empty() ? "" : ", ",
                        name_of(component), level, minimum.at(component));
  }
  return text;
}

}  // namespace

Finding check_tcb(const Report& report, std::optional<Product> product,
                  const Expectations& expected) {
  if (!product) return undecided("product_unknown", "needs `chain` to name the product");
  if (expected.product && expected.product != product) {
    return fail("product_unexpected", fmt::format("the processor is {}, not {}", name_of(*product),
                                                  name_of(*expected.product)));
  }
  const Tcb& minimum = expected.minimum_tcb;
  const Tcb reported = decode_tcb(report.reported_tcb, *product);
  if (const std::string low = shortfalls(reported, minimum); !low.empty()) {
    return fail("tcb_below_minimum", low);
  }
  // Updating the firmware under a running guest does not undo what the old firmware allowed.
  const Tcb at_launch = decode_tcb(report.launch_tcb, *product);
  if (const std::string low = shortfalls(at_launch, minimum); !low.empty()) {
    return fail("launch_tcb_below_minimum", "at the guest's launch: " + low);
  }
  for (const auto& [component, level] : minimum) {
    if (reported.contains(component)) continue;
    return undecided("tcb_component_absent",
                     fmt::format("{0} has no {1}; give a minimum_tcb that is meant for {0}",
                                 name_of(*product), name_of(component)));
  }
  if (expected.has_tdx_floor() && !expected.has_snp_floor()) {
    return undecided("tcb_component_absent",
                     "the TCB that is expected is TDX's; to take SEV-SNP too, give minimum_tcb");
  }
  const std::string levels = fmt::format("{} with {}", name_of(*product), describe(reported));
  if (minimum.empty()) return {Result::kPass, "no_minimum", levels + "; no minimum was set"};
  return pass(levels + " meets the minimum");
}

Finding check_debug(const Report& report, const Expectations& expected) {
  if (report.allows_debug()) {
    return fail("debug_allowed",
                "the guest policy lets the host read and write the guest's memory");
  }
  if (!report.allows_migration_agent()) return pass("no debugging and no migration agent");
  if (expected.allow_migration_agent) return pass("no debugging; a migration agent is allowed");
  return fail("migration_agent_allowed",
              "the guest policy allows a migration agent, which can export the guest's memory");
}

Finding check_launch(const Report& report, const Expectations& expected) {
  return check_registers({report.measurement}, expected);
}

Finding check_vmpl(const Report& report, const Expectations& expected) {
  if (report.vmpl == expected.vmpl) return pass(fmt::format("requested for VMPL {}", report.vmpl));
  return fail("vmpl_mismatch",
              fmt::format("requested for VMPL {}, not {}", report.vmpl, expected.vmpl));
}

}  // namespace verbatim::verifier::snp
