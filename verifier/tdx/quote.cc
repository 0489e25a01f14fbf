// Field names are Intel's.

#include "verifier/tdx/quote.h"

#include <fmt/core.h>

#include <vector>

#include "base/byte_reader.h"
#include "base/digest.h"
#include "base/hex.h"
#include "verifier/memo.h"
#include "verifier/openssl.h"
#include "verifier/pem.h"

namespace verbatim::verifier::tdx {
namespace {

constexpr uint32_t kTeeTypeTdx = 0x81;
constexpr uint16_t kEcdsaP256 = 2;
constexpr std::string_view kIntelQeVendorId = "939a7233f79c4ca9940a0db3957f0607";
constexpr uint16_t kBodyTdx10 = 2;
constexpr uint16_t kBodyTdx15 = 3;
constexpr uint16_t kBodyTdx15Extended = 4;
constexpr size_t kBodyTdx10Size = 584;
constexpr uint16_t kPckChainData = 5;
constexpr uint16_t kQeReportData = 6;

// A number that says how to read on, and of which only `oldest` to `newest` are known.
uint16_t read_kind(ByteReader& reader, std::string_view field, uint16_t oldest, uint16_t newest) {
  const size_t offset = reader.offset();
  const auto kind = reader.little_endian<uint16_t>(field);
  if (kind >= oldest && kind <= newest) return kind;
  throw CannotDecide(
      "quote_unsupported",
      fmt::format(
          "offset {:#x}: the {} is {}, and only {}{} is supported", offset, field, kind, oldest,
          oldest == newest ? ""
                           : fmt::format(" {} {}", newest == oldest + 1 ? "or" : "to", newest)));
}

uint16_t read_header(ByteReader& reader) {
  const uint16_t version = read_kind(reader, "quote version", 4, 5);
  read_kind(reader, "attestation key type", kEcdsaP256, kEcdsaP256);
  if (reader.little_endian<uint32_t>("TEE type") != kTeeTypeTdx) {
    throw BadInput("quote_tee_type", "offset 0x4: the TEE type is not TDX");
  }
  reader.skip(4, "reserved");
  if (to_hex(reader.bytes(16, "QE vendor ID")) != kIntelQeVendorId) {
    throw BadInput("quote_vendor", "offset 0xc: the QE vendor ID is not Intel's");
  }
  reader.skip(20, "user data");
  return version;
}

Body read_body(ByteReader reader, uint16_t type) {
  Body body;
  body.tee_tcb_svn = reader.bytes(16, "TEE_TCB_SVN");
  body.mr_seam = reader.bytes(48, "MRSEAM");
  body.mr_signer_seam = reader.bytes(48, "MRSIGNERSEAM");
  body.seam_attributes = reader.bytes(8, "SEAMATTRIBUTES");
  body.td_attributes = reader.bytes(8, "TDATTRIBUTES");
  body.xfam = reader.bytes(8, "XFAM");
  body.mr_td = reader.bytes(48, "MRTD");
  body.mr_config_id = reader.bytes(48, "MRCONFIGID");
  body.mr_owner = reader.bytes(48, "MROWNER");
  body.mr_owner_config = reader.bytes(48, "MROWNERCONFIG");
  for (std::string& rtmr : body.rtmrs) rtmr = reader.bytes(48, "an RTMR");
  body.report_data = reader.bytes(64, "REPORTDATA");
  if (type >= kBodyTdx15) {
    body.tee_tcb_svn2 = reader.bytes(16, "TEE_TCB_SVN_2");
    body.mr_servicetd = reader.bytes(48, "MRSERVICETD");
  }
  // Intel's library grades none of these either.
  if (type == kBodyTdx15Extended)
    reader.skip(237, "the ids of the VM, its devices and its service TDs");
  reader.expect_end("the quote body");
  return body;
}

EnclaveReport read_enclave_report(ByteReader& outer) {
  EnclaveReport report = {.signed_bytes = std::string(outer.bytes(384, "the QE report"))};
  ByteReader reader(report.signed_bytes);
  reader.skip(16, "CPUSVN");
  report.miscselect = reader.bytes(4, "MISCSELECT");
  reader.skip(28, "reserved");
  report.attributes = reader.bytes(16, "ATTRIBUTES");
  reader.skip(64, "MRENCLAVE and reserved");
  report.mr_signer = reader.bytes(32, "MRSIGNER");
  reader.skip(96, "reserved");
  report.isv_prod_id = reader.little_endian<uint16_t>("ISVPRODID");
  report.isv_svn = reader.little_endian<uint16_t>("ISVSVN");
  reader.skip(60, "reserved");
  report.report_data = reader.bytes(64, "REPORTDATA");
  return report;
}

// Certification data of this type, which must fill the rest of `reader`.
ByteReader read_certification_data(ByteReader& reader, uint16_t type) {
  read_kind(reader, "certification data type", type, type);
  const auto size = reader.little_endian<uint32_t>("certification data size");
  const ByteReader data = reader.nested(size, "the certification data");
  reader.expect_end("the certification data");
  return data;
}

PckChain parse_chain(std::string_view pem) {
  const std::vector<PemBlock> blocks = read_pem(pem);
  if (blocks.size() != 3) {
    throw BadInput("quote_chain", fmt::format("has {} certificates, not 3", blocks.size()));
  }
  const auto link = [&](size_t index) {
    if (auto certificate = Certificate::parse(blocks[index].bytes)) {
      return *std::move(certificate);
    }
    throw BadInput("quote_chain", fmt::format("certificate {} is malformed", index + 1));
  };
  return {link(0), link(1), link(2)};
}

PckChain read_chain(ByteReader reader) {
  return within(fmt::format("offset {:#x}: the PCK chain", reader.offset()), [&]() -> PckChain {
    std::string_view pem = reader.bytes(reader.remaining(), "PEM");
    if (pem.ends_with('\0')) pem.remove_suffix(1);
    openssl::start();  // Before the memo is made, so that OpenSSL outlives it.
    static Memo<PckChain> parsed;
    return parsed.get(digest(HashAlgorithm::kSha256, pem), [&] { return parse_chain(pem); });
  });
}

}  // namespace

// An SNP report's version has 32 bits, so its "key type" is zero.
bool is_quote(std::string_view bytes) {
  if (bytes.size() < 8) return false;
  ByteReader header(bytes);
  header.skip(2, "version");
  return header.little_endian<uint16_t>("attestation key type") != 0 &&
         header.little_endian<uint32_t>("TEE type") == kTeeTypeTdx;
}

Quote parse_quote(std::string_view bytes) {
  ByteReader reader(bytes);
  const uint16_t version = read_header(reader);
  std::optional<uint16_t> body_type;
  size_t body_size = kBodyTdx10Size;
  if (version == 5) {
    body_type = read_kind(reader, "body type", kBodyTdx10, kBodyTdx15Extended);
    body_size = reader.little_endian<uint32_t>("body size");
  }
  Body body = read_body(reader.nested(body_size, "the quote body"), body_type.value_or(kBodyTdx10));
  const std::string_view signed_bytes = bytes.substr(0, reader.offset());

  const auto signature_size = reader.little_endian<uint32_t>("signature data size");
  ByteReader signature_data = reader.nested(signature_size, "the signature data");
  const std::string_view signature = signature_data.bytes(64, "the quote signature");
  const std::string_view key = signature_data.bytes(64, "the attestation key");
  ByteReader certification = read_certification_data(signature_data, kQeReportData);
  EnclaveReport qe_report = read_enclave_report(certification);
  const std::string_view qe_signature = certification.bytes(64, "the QE report signature");
  const auto data_size = certification.little_endian<uint16_t>("QE authentication data size");
  const std::string_view data = certification.bytes(data_size, "the QE authentication data");
  const PckChain chain = read_chain(read_certification_data(certification, kPckChainData));

  return {.version = version,
          .body_type = body_type,
          .body = std::move(body),
          .signed_bytes = std::string(signed_bytes),
          .signature = std::string(signature),
          .attestation_key = std::string(key),
          .qe_report = std::move(qe_report),
          .qe_report_signature = std::string(qe_signature),
          .qe_authentication_data = std::string(data),
          .chain = chain,
          .platform = platform_of(chain.leaf),
          .size = reader.offset(),
          .trailing_size = reader.remaining(),
          .trailing_is_zero = is_all_zero(bytes.substr(reader.offset()))};
}

Json::Object fields_of(const Quote& quote) {
  const Body& body = quote.body;
  Json::Object fields = {{"version", quote.version}};
  const auto add_bytes = [&](const std::string& name, const std::string& bytes) {
    if (!bytes.empty()) fields.emplace_back(name, to_hex(bytes));
  };
  if (quote.body_type) fields.emplace_back("body_type", *quote.body_type);
  add_bytes("tee_tcb_svn", body.tee_tcb_svn);
  add_bytes("mr_seam", body.mr_seam);
  add_bytes("mr_signer_seam", body.mr_signer_seam);
  add_bytes("seam_attributes", body.seam_attributes);
  add_bytes("td_attributes", body.td_attributes);
  add_bytes("xfam", body.xfam);
  add_bytes("mr_td", body.mr_td);
  add_bytes("mr_config_id", body.mr_config_id);
  add_bytes("mr_owner", body.mr_owner);
  add_bytes("mr_owner_config", body.mr_owner_config);
  for (size_t i = 0; i < body.rtmrs.size(); ++i) add_bytes(fmt::format("rtmr{}", i), body.rtmrs[i]);
  add_bytes("report_data", body.report_data);
  add_bytes("tee_tcb_svn2", body.tee_tcb_svn2);
  add_bytes("mr_servicetd", body.mr_servicetd);
  fields.emplace_back("debug", body.attribute(0));
  if (quote.platform) {
    add_bytes("fmspc", quote.platform->fmspc);
    add_bytes("pce_id", quote.platform->pce_id);
    add_bytes("sgx_tcb_svns", quote.platform->sgx_svns);
    fields.emplace_back("pce_svn", quote.platform->pce_svn);
  }
  fields.emplace_back("qe_isvsvn", quote.qe_report.isv_svn);
  fields.emplace_back("pck_ca", quote.chain.leaf.issuer_common_name());
  fields.emplace_back("quote_length", quote.size);
  fields.emplace_back("trailing_bytes", quote.trailing_size);
  fields.emplace_back("trailing_all_zero", quote.trailing_is_zero);
  return fields;
}

}  // namespace verbatim::verifier::tdx
