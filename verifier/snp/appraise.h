#pragma once

#include <optional>

#include "verifier/check.h"
#include "verifier/expectations.h"
#include "verifier/snp/report.h"

// The comparisons that only SEV-SNP has.
namespace verbatim::verifier::snp {

// The caller's floor. That the reported TCB is the certified one is part of `chain`, which cannot
// be skipped.
Finding check_tcb(const Report& report, std::optional<Product> product,
                  const Expectations& expected);

// The parts of the guest policy that let another party read the guest's memory.
Finding check_debug(const Report& report, const Expectations& expected);

// MEASUREMENT, which is the only register of its kind.
Finding check_launch(const Report& report, const Expectations& expected);

Finding check_vmpl(const Report& report, const Expectations& expected);

}  // namespace verbatim::verifier::snp
