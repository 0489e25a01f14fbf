#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "verifier/check.h"
#include "verifier/expectations.h"

// What a guest sends beside its evidence when it asks Trustee's key broker for a secret.
namespace verbatim::verifier {

// Nothing here is verified.
struct KbsRequest {
  std::string challenge;  // Its "nonce".
  Json public_key;        // A JWK.
  bool has_devices;
  std::string bound_text;  // Whose digest REPORT_DATA should be.
  std::optional<std::string> initdata;
};

// From the members "nonce" and "tee-pubkey". Throws BadInput.
KbsRequest read_runtime_data(const Json& runtime_data, const std::string& additional_evidence);

// The REPORT_DATA for this request: that of the guest's choice of hash, or else of SHA-384.
std::string report_data_for(const KbsRequest& request, std::string_view found);

// If the request answers the relying party's challenge, expects the evidence to bind the request.
// Otherwise returns the finding for the nonce, where the relying party gave a challenge.
std::optional<Finding> expect_request(const std::optional<KbsRequest>& request,
                                      std::string_view report_data, Expectations& expected);

Finding check_binding(const KbsRequest& request, std::string_view report_data);

}  // namespace verbatim::verifier
