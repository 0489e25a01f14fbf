#include "verifier/appraise.h"

#include <fmt/core.h>

#include "base/byte_reader.h"
#include "base/escape.h"
#include "base/hex.h"

namespace verbatim::verifier {
namespace {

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

Finding check_registers(const boot::Registers& found, const Expectations& expected) {
  Finding finding = check_measurement(found.measurement, expected);
  if (finding.result == Result::kFail) return finding;
  std::string compared = "MRTD";
  for (size_t i = 0; i < expected.rtmrs.size(); ++i) {
    if (!expected.rtmrs[i]) continue;
    if (!found.rtmrs) return fail("rtmr_mismatch", "RTMRs are expected, and SEV-SNP has none");
    if (found.rtmrs->at(i) != expected.rtmrs[i]) {
      return fail("rtmr_mismatch",
                  fmt::format("RTMR{} is {}, not {}", i, to_hex(found.rtmrs->at(i)),
                              to_hex(*expected.rtmrs[i])));
    }
    compared += fmt::format(", RTMR{}", i);
  }
  return finding.result == Result::kPass && found.rtmrs ? pass("as expected: " + compared)
                                                        : finding;
}

Finding check_nonce(std::string_view field, std::string_view report_data,
                    const Expectations& expected) {
  if (!expected.report_data) {
    return undecided("nonce_missing", "give the --nonce that you sent, or --skip nonce");
  }
  if (report_data != *expected.report_data) {
    return fail("nonce_mismatch", fmt::format("{} is {}, not {}", field, describe(report_data),
                                              describe(*expected.report_data)));
  }
  return pass(fmt::format(
      "{} {}", field,
      is_all_zero(report_data) ? "is all zeros, which proves no freshness" : "holds the nonce"));
}

Finding check_initdata(std::string_view field, std::string_view binding,
                       const Expectations& expected) {
  return check_initdata(field, binding, expected, [&](std::string digest) {
    digest.resize(binding.size(), '\0');
    return digest;
  });
}

Finding check_initdata(std::string_view field, std::string_view binding,
                       const Expectations& expected, const Bind& bind) {
  if (!expected.initdata) {
    return undecided("initdata_missing", "give the policy with --initdata, or --skip initdata");
  }
  const initdata::Source& source = *expected.initdata;
  const std::string wanted = bind(source.digest());
  if (binding == wanted) {
    return pass(fmt::format("{} holds the {} of {}", field, name_of(source.algorithm),
                            printable(source.place)));
  }
  Finding finding =
      fail("binding_mismatch", fmt::format("{} is {}, but {} gives {}", field, describe(binding),
                                           printable(source.place), to_hex(wanted)));
  if (const auto cause = explain_mismatch(source, binding, bind)) {
    finding.cause = cause->id;
    finding.message += "; " + cause->explanation;
  }
  return finding;
}

}  // namespace verbatim::verifier
