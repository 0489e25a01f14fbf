#include "verifier/collateral.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "verifier/evidence_text.h"
#include "verifier/json_member.h"
#include "verifier/pem.h"
#include "verifier/snp/certificate_table.h"
#include "verifier/snp/leaf.h"

namespace verbatim::verifier {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxCollateralSize = size_t{4} << 20;
constexpr size_t kChipKeySize = 8;  // All that a VCEK for Turin has.

// Sorted, so that a result does not depend on the file system. Pipes and devices could block, and
// links to folders could loop, so they are left out.
std::vector<std::string> small_files_below(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, error);
  std::string place = folder;
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    place = entry->path();
    std::error_code dangling;
    if (entry->is_regular_file(dangling) && entry->file_size(dangling) <= kMaxCollateralSize) {
      files.push_back(place);
    }
  }
  if (error) {
    throw BadInput("cannot_read",
                   fmt::format("{}: cannot read: {}", printable(place), error.message()));
  }
  std::sort(files.begin(), files.end());
  return files;
}

template <typename Type>
Type parse_block(const PemBlock& block) {
  if (auto parsed = Type::parse(block.bytes)) return *std::move(parsed);
  throw BadInput("pem_content", fmt::format("the block at line {}: it is not a well-formed {}",
                                            block.line, block.label));
}

template <typename Type>
void append(std::vector<Type>& items, const std::vector<Type>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace

bool Collateral::add(std::string_view file) {
  if (!snp::is_certificate_table(file))
    return add_bundle(file) || add_x509(file) || add_document(file);
  Collateral table;
  bool found = false;
  for (const std::string_view entry : snp::read_certificate_table(file)) {
    found |= table.add_x509(entry);
  }
  add(table);
  return found;
}

void Collateral::add(const Collateral& other) {
  for (const Certificate& certificate : other.certificates_) add(certificate);
  add_all_but_certificates(other);
}

void Collateral::add_all_but_certificates(const Collateral& other) {
  append(crls_, other.crls_);
  append(tcb_infos_, other.tcb_infos_);
  append(qe_identities_, other.qe_identities_);
}

bool Collateral::add_document(std::string_view file) {
  const auto info = tdx::parse_tcb_info(file);
  const auto identity = tdx::parse_qe_identity(file);
  if (info) tcb_infos_.push_back(info);
  if (identity) qe_identities_.push_back(identity);
  return info || identity;
}

// The signed documents are strings there, so their bytes are as Intel served them.
bool Collateral::add_bundle(std::string_view file) {
  const std::optional<std::string> text = json_text_of(file);
  if (!text || text->find("\"tcb_info_signature\"") == std::string::npos) return false;
  const Json bundle = Json::parse(*text);
  Collateral found;
  const auto add_part = [&](const std::string& bytes) {
    if (!found.add_x509(bytes) && !found.add_document(bytes)) {
      throw BadInput("not_collateral", "this is no certificate, CRL or document for TDX");
    }
  };
  for (const char* key :
       {"root_ca_crl", "pck_crl", "tcb_info_issuer_chain", "qe_identity_issuer_chain"}) {
    member(bundle, key, [&](const Json& value) { add_part(bytes_of(value)); });
  }
  for (const auto& names : {std::pair("tcb_info", "tcbInfo"), {"qe_identity", "enclaveIdentity"}}) {
    const std::string signature = member(bundle, std::string(names.first) + "_signature", bytes_of);
    member(bundle, names.first, [&](const Json& body) {
      add_part(fmt::format(R"({{"{}":{},"signature":"{}"}})", names.second, body.string(),
                           to_hex(signature)));
    });
  }
  add(found);
  return true;
}

bool Collateral::add_x509(std::string_view file) {
  if (auto certificate = Certificate::parse(file)) {
    add(*std::move(certificate));
    return true;
  }
  if (auto crl = Crl::parse(file)) {
    crls_.push_back(*std::move(crl));
    return true;
  }
  std::vector<Certificate> certificates;
  std::vector<Crl> crls;
  for (const PemBlock& block : read_pem(file)) {
    if (block.label == kPemCrl) {
      crls.push_back(parse_block<Crl>(block));
    } else {
      certificates.push_back(parse_block<Certificate>(block));
    }
  }
  for (const Certificate& certificate : certificates) add(certificate);
  append(crls_, crls);
  return !certificates.empty() || !crls.empty();
}

std::vector<std::string> Collateral::add_path(const std::string& path) {
  const auto add_file = [this](const std::string& file) {
    const std::string bytes = read_file(file, kMaxCollateralSize);
    return within(display_name(file), [&] { return add(bytes); });
  };
  std::error_code left_to_read_file;
  if (path == "-" || !fs::is_directory(path, left_to_read_file)) {
    if (add_file(path)) return {};
    throw BadInput(
        "not_collateral",
        printable(display_name(path)) +
            ": holds no certificate or CRL in DER or PEM, and no TDX TCB info or QE identity");
  }
  std::vector<std::string> warnings;
  for (const std::string& file : small_files_below(path)) {
    try {
      add_file(file);
    } catch (const BadInput& error) {
      warnings.push_back(std::string("ignored ") + error.what());
    }
  }
  return warnings;
}

void Collateral::add(Certificate certificate) {
  if (!fingerprints_.insert(certificate.fingerprint()).second) return;
  const auto leaf = snp::Leaf::from(certificate);
  const std::string chip_id = leaf ? leaf->hardware_id().value_or("") : "";
  places_by_chip_[chip_id.substr(0, kChipKeySize)].push_back(certificates_.size());
  certificates_.push_back(std::move(certificate));
}

Collateral Collateral::for_chip(std::string_view chip_id) const {
  std::set<size_t> kept;
  const auto keep = [&](auto entry) {
    if (entry != places_by_chip_.end()) kept.insert(entry->second.begin(), entry->second.end());
  };
  keep(places_by_chip_.find(""));
  keep(places_by_chip_.find(chip_id.substr(0, kChipKeySize)));
  auto other = places_by_chip_.upper_bound("");
  for (int i = 0; i < 2 && other != places_by_chip_.end(); ++i) keep(other++);

  Collateral narrowed;
  for (const size_t place : kept) narrowed.add(certificates_[place]);
  narrowed.add_all_but_certificates(*this);
  return narrowed;
}

}  // namespace verbatim::verifier
