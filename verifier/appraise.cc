#include "verifier/appraise.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/hex.h"

namespace verbatim::verifier {
namespace {

bool is_all_zero(std::string_view bytes) { return bytes.find_first_not_of('\0') == bytes.npos; }

std::string describe(std::string_view bytes) {
  return is_all_zero(bytes) ? "all zeros" : to_hex(bytes);
}

}  // namespace

Finding check_measurement(std::string_view measurement, const Expectations& expected) {
  if (!expected.measurement) {
    return undecided("measurement_missing",
                     "give the guest image's --measurement, or --skip measurement");
  }
  if (measurement == *expected.measurement) return pass("the guest is the expected image");
  return fail("measurement_mismatch",
              fmt::format("the guest measures {}, not {}", describe(measurement),
                          describe(*expected.measurement)));
}

Finding check_nonce(std::string_view report_data, const Expectations& expected) {
  if (!expected.report_data) {
    return undecided("nonce_missing", "give the --nonce that you sent, or --skip nonce");
  }
  if (report_data != *expected.report_data) {
    return fail("nonce_mismatch", fmt::format("REPORT_DATA is {}, not {}", describe(report_data),
                                              describe(*expected.report_data)));
  }
  return pass(is_all_zero(report_data) ? "REPORT_DATA is all zeros, which proves no freshness"
                                       : "REPORT_DATA holds the nonce");
}

Finding check_initdata(std::string_view field, std::string_view binding,
                       const Expectations& expected) {
  if (!expected.initdata) {
    return undecided("initdata_missing", "give the policy with --initdata, or --skip initdata");
  }
  const initdata::Source& source = *expected.initdata;
  std::string wanted = source.digest();
  wanted.resize(binding.size(), '\0');
  if (binding != wanted) {
    return fail("binding_mismatch",
                fmt::format("{} is {}, but {} gives {}", field, describe(binding),
                            printable(source.place), to_hex(wanted)));
  }
  return pass(fmt::format("{} is the {} of {}{}", field, name_of(source.algorithm),
                          printable(source.place),
                          source.policy ? "" : ", which holds no policy: the image's own applies"));
}

}  // namespace verbatim::verifier
