#include "verifier/collateral.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "verifier/pem.h"

namespace verbatim::verifier {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxCollateralSize = size_t{4} << 20;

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

}  // namespace

bool Collateral::add(std::string_view file) {
  if (auto certificate = Certificate::parse(file)) {
    keep(*std::move(certificate));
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
  for (const Certificate& certificate : certificates) keep(certificate);
  crls_.insert(crls_.end(), crls.begin(), crls.end());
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
    throw BadInput("not_collateral", printable(display_name(path)) +
                                         ": holds no certificate or CRL, in either DER or PEM");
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

void Collateral::keep(Certificate certificate) {
  const bool known = std::any_of(
      certificates_.begin(), certificates_.end(),
      [&](const Certificate& other) { return other.fingerprint() == certificate.fingerprint(); });
  if (!known) certificates_.push_back(std::move(certificate));
}

}  // namespace verbatim::verifier
