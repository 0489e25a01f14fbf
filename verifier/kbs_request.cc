#include "verifier/kbs_request.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/base64.h"
#include "base/digest.h"
#include "base/utf8.h"
#include "verifier/json_member.h"

namespace verbatim::verifier {
namespace {

constexpr size_t kReportDataSize = 64;

// RFC 8785, for what a request holds: no fractions, and keys in ASCII.
std::string canonical(const Json& value) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  if (value.is_object()) {
    std::map<std::string, std::string> members;
    for (const auto& [key, item] : value.object()) {
      if (!utf8::is_ascii(key)) throw BadInput("evidence_json", quote_start(key) + " is not ASCII");
      members[key] = canonical(key) + ':' + canonical(item);
    }
    std::string text;
    for (const auto& [key, item] : members) text += (text.empty() ? "" : ",") + item;
    return '{' + text + '}';
  }
  if (value.is_array()) {
    std::vector<std::string> items;
    std::ranges::transform(value.array(), std::back_inserter(items), canonical);
    return fmt::format("[{}]", fmt::join(items, ","));
  }
  if (!value.is_string()) return value.dump();
  std::string text = "\"";
  for (const char byte : value.string()) {
    if (const size_t at = kEscaped.find(byte); at != kEscaped.npos) {
      text += {'\\', kLetters[at]};
    } else if (static_cast<unsigned char>(byte) < ' ') {
      text += fmt::format("\\u{:04x}", static_cast<int>(byte));
    } else {
      text += byte;
    }
  }
  return text + '"';
}

// Trustee's challenge is 32 bytes in base64, and --nonce may give those bytes.
bool is_challenge(std::string_view padded_nonce, const std::string& challenge) {
  return padded_nonce.find_last_not_of('\0') < 32 &&
         to_base64(padded_nonce.substr(0, 32)) == challenge;
}

}  // namespace

KbsRequest read_runtime_data(const Json& runtime_data, const std::string& additional_evidence) {
  KbsRequest request = {
      .challenge = member(runtime_data, "nonce", [](const Json& value) { return value.string(); }),
      .public_key = runtime_data.at("tee-pubkey"),
      .has_devices = !additional_evidence.empty()};
  request.bound_text = canonical(Json::Object{{"additional-evidence", additional_evidence},
                                              {"nonce", request.challenge},
                                              {"tee-pubkey", request.public_key}});
  return request;
}

std::string report_data_for(const KbsRequest& request, std::string_view found) {
  std::string bytes;
  for (const auto algorithm :
       {HashAlgorithm::kSha256, HashAlgorithm::kSha512, HashAlgorithm::kSha384}) {
    bytes = digest(algorithm, request.bound_text);
    bytes.resize(kReportDataSize, '\0');
    if (bytes == found) break;
  }
  return bytes;
}

std::optional<Finding> expect_request(const std::optional<KbsRequest>& request,
                                      std::string_view report_data, Expectations& expected) {
  if (request &&
      (expected.challenge == request->challenge ||
       (expected.report_data && is_challenge(*expected.report_data, request->challenge)))) {
    expected.report_data = report_data_for(*request, report_data);
    return std::nullopt;
  }
  if (!expected.challenge) return std::nullopt;
  if (!request) {
    return undecided("request_missing",
                     "a challenge needs the whole request, with its runtime-data");
  }
  return fail("nonce_mismatch",
              fmt::format("the request answers the challenge {}, not {}",
                          quote_start(request->challenge), quote_start(*expected.challenge)));
}

Finding check_binding(const KbsRequest& request, std::string_view report_data) {
  if (report_data_for(request, report_data) == report_data) {
    return pass("the evidence binds the request's nonce and public key");
  }
  return fail("request_not_bound",
              "the evidence was made for another nonce, public key or device than the request's");
}

}  // namespace verbatim::verifier
