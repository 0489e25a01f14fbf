#include "verifier/simulator/tdx.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "base/hex.h"
#include "base/json.h"
#include "verifier/simulator/layout.h"

// As for SEV-SNP, offsets and names are written out again rather than shared with the verifier.
namespace verbatim::verifier::simulator {
namespace {

using Object = Json::Object;

constexpr std::string_view kQeSigner =
    "DC9E2A7C6F948F17474E34A7FC43ED030F7C1563F1BABDDF6340C82E0E54A8C5";

std::string der(char tag, const std::string& contents) {
  const size_t size = contents.size();
  if (size < 128) return std::string{tag, static_cast<char>(size)} + contents;
  return std::string{tag, '\x82', static_cast<char>(size >> 8), static_cast<char>(size)} + contents;
}

std::string sgx_member(const std::string& arc, char tag, const std::string& contents) {
  return der(0x30, der(0x06, from_hex("2a864886f84d010d01") + arc) + der(tag, contents));
}

std::string sgx_extension(const TdxScenario& scenario) {
  std::string tcb;
  char arc = 0;
  for (const char svn : scenario.sgx_svns + static_cast<char>(scenario.pce_svn)) {
    tcb += sgx_member({2, ++arc}, 0x02, {svn});
  }
  return der(0x30, sgx_member({2}, 0x30, tcb) + sgx_member({3}, 0x04, scenario.pce_id) +
                       sgx_member({4}, 0x04, scenario.fmspc));
}

Json level(Object tcb, const std::string& status, const char* advisory) {
  Object level = {{"tcb", std::move(tcb)}, {"tcbStatus", status}};
  if (status != "UpToDate") level.emplace_back("advisoryIDs", Json::Array{advisory});
  return level;
}

Json platform_level(int svn, int pce_svn, const std::string& status) {
  const auto component = [](int value) { return Json(Object{{"svn", value}}); };
  Json::Array tdx(16, component(0));
  tdx[0] = component(9);  // Out of reach, so that comparing it for a newer module shows.
  tdx[2] = component(svn);
  return level({{"sgxtcbcomponents", Json::Array(16, component(svn))},
                {"pcesvn", pce_svn},
                {"tdxtcbcomponents", tdx}},
               status, "SIMULATED-platform");
}

std::string sign_document(std::string_view key, const DocumentRequest& request, Object body) {
  body.insert(body.begin(), {{"id", request.id},
                             {"issueDate", format_time(request.validity.from)},
                             {"nextUpdate", format_time(request.validity.until)},
                             {"tcbEvaluationDataNumber", request.evaluation_data_number}});
  const std::string text = Json(std::move(body)).dump();
  return fmt::format(R"({{"{}":{},"signature":"{}"}})", key, text,
                     to_hex(sign_p256(request.key, text)));
}

std::string sign_tcb_info(const TdxScenario& scenario) {
  const DocumentRequest& request = scenario.tcb_info;
  const Object first_module = {{"mrsigner", std::string(96, '0')},
                               {"attributes", std::string(16, '0')},
                               {"attributesMask", std::string(16, 'F')}};
  Object module = first_module;
  module.emplace_back("id", "TDX_01");
  module.emplace_back(
      "tcbLevels", Json::Array{level({{"isvsvn", 6}}, scenario.newest_module, "SIMULATED-module"),
                               level({{"isvsvn", 4}}, "OutOfDate", "SIMULATED-module")});
  return sign_document(
      "tcbInfo", request,
      {{"version", 3},
       {"fmspc", to_hex("SIMULA")},
       {"pceId", "0000"},
       {"tcbType", 0},
       {"tdxModule", first_module},
       {"tdxModuleIdentities", Json::Array{Json(module)}},
       // Lowest first, where Intel has the highest, since the order must not count.
       {"tcbLevels",
        Json::Array{platform_level(3, 11, request.older), platform_level(5, 13, request.newest)}}});
}

std::string sign_qe_identity(const DocumentRequest& request) {
  return sign_document(
      "enclaveIdentity", request,
      {{"version", 2},
       {"miscselect", "00000000"},
       {"miscselectMask", "FFFFFFFF"},
       {"attributes", "11" + std::string(30, '0')},
       {"attributesMask", "FBFFFFFFFFFFFFFF" + std::string(16, '0')},
       {"mrsigner", kQeSigner},
       {"isvprodid", 2},
       {"tcbLevels", Json::Array{level({{"isvsvn", 4}}, request.newest, "SIMULATED-qe"),
                                 level({{"isvsvn", 2}}, request.older, "SIMULATED-qe")}}});
}

std::string with_size(const std::string& bytes) {
  return little_endian(static_cast<uint32_t>(bytes.size())) + bytes;
}

std::string header_and_body(const TdxScenario& s) {
  const bool is_long = s.version == 5 && s.body_type >= 3;
  std::string body = lay_out(648, {{0, s.tee_tcb_svn},
                                   {64, s.mr_signer_seam},
                                   {112, s.seam_attributes},
                                   {120, little_endian(s.td_attributes)},
                                   {136, s.mr_td},
                                   {184, s.mr_config_id},
                                   {376, s.rtmr1},
                                   {520, s.report_data},
                                   {584, s.tee_tcb_svn2},
                                   {600, s.mr_servicetd}});
  if (!is_long) body.resize(584);
  if (is_long && s.body_type == 4) body.resize(885);
  const std::string header = lay_out(48, {{0, little_endian(s.version)},
                                          {2, "\2"},
                                          {4, "\x81"},
                                          {12, from_hex("939a7233f79c4ca9940a0db3957f0607")},
                                          {28, "SIMULATED"}});
  return header + (s.version == 5 ? little_endian(s.body_type) + with_size(body) : body);
}

}  // namespace

TdxScenario::TdxScenario(const TdxKeys& keys, Time now)
    : mr_td(digest(HashAlgorithm::kSha384, "SIMULATED firmware")),
      rtmr1(digest(HashAlgorithm::kSha384, "SIMULATED kernel")),
      attestation_key(keys.attestation),
      quote_key(keys.attestation),
      attested_key(keys.attestation),
      qe_mr_signer(from_hex(kQeSigner)),
      qe_report_key(keys.pck) {
  const auto party = [](const char* name, const Key& key) { return Party{name, key, "Intel"}; };
  const Party anchor = party("Intel SGX Root CA", keys.root);
  const Party ca = party("Intel SGX PCK Platform CA", keys.intermediate);
  const Validity validity = {now - std::chrono::days(1), now + std::chrono::days(30)};
  root = {
      .subject = anchor, .issuer = anchor, .validity = validity, .serial = 1, .is_authority = true};
  intermediate = {
      .subject = ca, .issuer = anchor, .validity = validity, .serial = 2, .is_authority = true};
  pck = {party("Intel SGX PCK Certificate", keys.pck), ca, validity, 3};
  tcb_signer = {party("Intel SGX TCB Signing", keys.tcb_signer), anchor, validity, 4};
  root_crl = {anchor, validity};
  pck_crl = {ca, validity};
  tcb_info = {keys.tcb_signer, validity, "TDX"};
  qe_identity = {keys.tcb_signer, validity, "TD_QE"};
}

TdxEvidence TdxScenario::sign() const {
  CertificateRequest leaf = pck;
  leaf.extensions.emplace_back("1.2.840.113741.1.13.1", sgx_extension(*this));
  const std::string root_pem = issue(root);
  const std::string authentication = "SIMULATED";
  const std::string qe_report = lay_out(
      384, {{16, qe_miscselect},
            {48, qe_attributes},
            {128, qe_mr_signer},
            {256, little_endian(qe_product)},
            {258, little_endian(qe_svn)},
            {320, digest(HashAlgorithm::kSha256, p256_point(attested_key) + authentication)}});
  const std::string certification = qe_report + sign_p256(qe_report_key, qe_report) +
                                    little_endian(static_cast<uint16_t>(authentication.size())) +
                                    authentication + little_endian(uint16_t{5}) +
                                    with_size(issue(leaf) + issue(intermediate) + root_pem + '\0');
  const std::string signed_part = header_and_body(*this);
  return {.quote = signed_part +
                   with_size(sign_p256(quote_key, signed_part) + p256_point(attestation_key) +
                             little_endian(uint16_t{6}) + with_size(certification)),
          .tcb_info = sign_tcb_info(*this),
          .qe_identity = sign_qe_identity(qe_identity),
          .root = root_pem,
          .tcb_signer = issue(tcb_signer),
          .root_crl = issue(root_crl),
          .pck_crl = issue(pck_crl)};
}

}  // namespace verbatim::verifier::simulator
