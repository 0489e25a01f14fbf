#include "verifier/request_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "verifier/tee.h"

namespace verbatim::verifier {
namespace {

// Both texts around their first difference, from the start of its word.
std::string first_difference(std::string_view found, std::string_view expected) {
  constexpr size_t kBefore = 120;
  constexpr size_t kAfter = 80;
  constexpr std::string_view kEdges = " \t\n\"";
  const auto at = static_cast<size_t>(std::ranges::mismatch(found, expected).in1 - found.begin());
  const size_t word = found.substr(0, at).find_last_of(kEdges) + 1;
  const size_t start = std::max(word, at - std::min(at, kBefore));
  const auto around = [&](std::string_view text) {
    return quote(
        text.substr(start, std::min(text.find_first_of(kEdges, at + 1), at + kAfter) - start));
  };
  return fmt::format("at {}, the guest's init-data has {} and not {}", line_and_column(found, at),
                     around(found), around(expected));
}

bool is_bound(const Evidence& evidence, const std::string& document) {
  return std::ranges::any_of(
      std::array{HashAlgorithm::kSha256, HashAlgorithm::kSha384, HashAlgorithm::kSha512},
      [&](HashAlgorithm algorithm) {
        return claims_initdata(evidence, digest(algorithm, document));
      });
}

}  // namespace

std::string nonce_of(const Evidence& evidence) {
  const std::string_view report_data = claims_of(evidence).report_data;
  if (!evidence.vtpm || !evidence.vtpm->quote) return std::string(report_data);
  std::string nonce = evidence.vtpm->quote->nonce;
  nonce.resize(std::max(nonce.size(), report_data.size()), '\0');
  return nonce;
}

void appraise_request(const Evidence& evidence, const Expectations& expected,
                      Verification& verification) {
  const KbsRequest& request = *evidence.request;
  Finding finding = check_binding(request, nonce_of(evidence));
  Finding& initdata = verification.checks[Check::kInitdata];
  if (request.initdata && !is_bound(evidence, *request.initdata)) {
    if (finding.result == Result::kPass) {
      finding = fail("request_not_bound",
                     "the request's init-data is not what the guest was launched with");
    }
  } else if (request.initdata && initdata.reason == "binding_mismatch" && initdata.cause.empty() &&
             *request.initdata != expected.initdata->measured) {
    initdata.cause = "other_text";
    initdata.message += "; " + first_difference(*request.initdata, expected.initdata->measured);
  }
  if (request.has_devices) {
    verification.warnings.push_back(
        {"devices_not_appraised",
         "the request also has evidence of devices, which is not verified"});
  }
  if (finding.result == Result::kPass) verification.public_key = request.public_key;
  verification.checks.add("request", std::move(finding));
}

}  // namespace verbatim::verifier
