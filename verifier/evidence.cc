#include "verifier/evidence.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "verifier/evidence_text.h"
#include "verifier/json_member.h"
#include "verifier/snp/certificate_table.h"

namespace verbatim::verifier {
namespace {

using verifier::member;

// Paths are tried in every combination, so the host may not offer many certificates.
constexpr size_t kMaxAttached = 16;

// Only certificates: the host is given no say in which CRL or TCB info is current.
void attach(std::string_view file, Evidence& evidence) {
  Collateral found;
  found.add(file);
  for (const Certificate& certificate : found.certificates()) {
    evidence.attached.add(certificate);
    if (evidence.attached.certificates().size() <= kMaxAttached) continue;
    throw BadInput("evidence_certificates", fmt::format("more than {} certificates", kMaxAttached));
  }
}

Evidence parse_binary(std::string_view bytes) {
  if (tdx::is_quote(bytes)) return {tdx::parse_quote(bytes)};
  if (is_hcl_report(bytes)) {
    HclReport hcl = parse_hcl_report(bytes);
    if (hcl.snp_report.empty()) {
      throw CannotDecide("quote_missing",
                         "an HCL report from TDX holds nothing that Intel signed; "
                         "give the JSON evidence with its \"td_quote\"");
    }
    return {.hardware = snp::parse_report(hcl.snp_report), .vtpm = std::move(hcl.vtpm)};
  }
  Evidence evidence = {snp::parse_report(bytes.substr(0, snp::kReportSize))};
  if (bytes.size() == snp::kReportSize) return evidence;
  within("the certificate table after the report", [&] {
    for (const std::string_view entry :
         snp::read_certificate_table(bytes.substr(snp::kReportSize))) {
      attach(entry, evidence);
    }
  });
  return evidence;
}

// Reads the member that goes by one of two names, and names it in any error.
template <typename Read>
auto member(const Json& object, const char* key, const char* old_key, Read read) {
  if (object.find(key) == nullptr && object.find(old_key) != nullptr) key = old_key;
  return member(object, key, read);
}

Evidence read_hardware(const Json& value) {
  return parse_binary(value.is_object() ? serialise_snp_report(value) : bytes_of(value));
}

void attach_chain(const Json& chain, Evidence& evidence) {
  if (chain.is_array()) {
    for (const Json& entry : chain.array()) attach(member(entry, "data", bytes_of), evidence);
  } else if (!chain.is_null()) {
    for (const auto& entry : chain.object()) {
      if (!entry.second.is_null()) attach(bytes_of(entry.second), evidence);
    }
  }
}

TpmQuote read_tpm_quote(const Json& json) {
  std::vector<std::string> pcrs;
  member(json, "pcrs", [&](const Json& values) {
    for (const Json& value : values.array()) pcrs.push_back(bytes_of(value));
  });
  std::string message = member(json, "message", bytes_of);
  return parse_tpm_quote(std::move(message), member(json, "signature", bytes_of), pcrs);
}

Evidence parse_azure(const Json& json) {
  HclReport hcl = member(json, "hcl_report", "report",
                         [](const Json& value) { return parse_hcl_report(bytes_of(value)); });
  hcl.vtpm.quote = member(json, "tpm_quote", "quote", read_tpm_quote);
  Evidence evidence = hcl.snp_report.empty() ? member(json, "td_quote", read_hardware)
                                             : parse_binary(hcl.snp_report);
  evidence.vtpm = std::move(hcl.vtpm);
  if (json.find("vcek") != nullptr) {
    member(json, "vcek", [&](const Json& value) { attach(bytes_of(value), evidence); });
  }
  return evidence;
}

KbsRequest read_request(const Json& json) {
  const Json* evidence = json.find("tee-evidence");
  const Json* devices = evidence != nullptr ? evidence->find("additional_evidence") : nullptr;
  const std::string text =
      devices == nullptr || devices->is_null()
          ? ""
          : within("\"additional_evidence\"", [&] { return devices->string(); });
  KbsRequest request =
      member(json, "runtime-data", [&](const Json& data) { return read_runtime_data(data, text); });
  if (const Json* initdata = json.find("init-data"); initdata != nullptr && !initdata->is_null()) {
    request.initdata =
        member(json, "init-data", [](const Json& value) { return value.at("body").string(); });
  }
  return request;
}

Evidence parse_json(const Json& json);

Evidence parse_object(const Json& json) {
  const auto has = [&](std::string_view key) { return json.find(key) != nullptr; };
  if (has("hcl_report") || (has("report") && has("quote"))) return parse_azure(json);
  if (has("quote")) {
    Evidence evidence = member(json, "quote", read_hardware);
    if (const Json* log = json.find("cc_eventlog"); log != nullptr && !log->is_null()) {
      evidence.attached_log = log->is_string() ? log->string() : log->dump();
    }
    return evidence;
  }
  if (has("attestation_report")) {
    Evidence evidence = member(json, "attestation_report", read_hardware);
    if (has("cert_chain")) {
      member(json, "cert_chain", [&](const Json& chain) { attach_chain(chain, evidence); });
    }
    return evidence;
  }
  // Envelopes, such as the body of a request to Trustee's key broker.
  for (const char* key : {"evidence", "tee-evidence", "primary_evidence"}) {
    if (has(key)) return member(json, key, parse_json);
  }
  throw BadInput("evidence_json",
                 R"(expected the key "attestation_report", "quote" or "hcl_report")");
}

// A key in the request is checked wherever the sender has put the evidence.
Evidence parse_json(const Json& json) {
  Evidence evidence = parse_object(json);
  if (json.find("runtime-data") != nullptr) evidence.request = read_request(json);
  return evidence;
}

// Reports and quotes start with a small version number, and text never does.
bool is_binary(std::string_view bytes) {
  return bytes.empty() || static_cast<unsigned char>(bytes.front()) < '\t' ||
         is_hcl_report(bytes) || tdx::is_quote(bytes) ||
         (bytes.size() >= 4 && bytes.substr(2, 2) == std::string(2, '\0'));
}

}  // namespace

Evidence parse_evidence(std::string_view file) {
  if (is_binary(file)) return parse_binary(file);
  const std::string text = decode_text_file(file);
  if (utf8::trim(text).starts_with('{')) return parse_json(Json::parse(text));
  const std::string bytes = decode_text(text);
  return within("after decoding", [&] {
    return bytes.starts_with('{') ? parse_json(Json::parse(bytes)) : parse_binary(bytes);
  });
}

Evidence read_evidence(const std::string& path) {
  const std::string file = read_file(path, kMaxEvidenceSize);
  return within(display_name(path), [&] { return parse_evidence(file); });
}

}  // namespace verbatim::verifier
