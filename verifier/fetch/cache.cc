#include "verifier/fetch/cache.h"

#include <fmt/core.h>

#include <filesystem>
#include <system_error>

#include "base/digest.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "verifier/snp/leaf.h"

namespace verbatim::verifier::fetch {
namespace {

[[noreturn]] void refuse(const std::string& fault) {
  throw CannotDecide("fetch_refused", "the answer was not cached: " + fault);
}

Collateral parse(const Response& response) {
  Collateral body;
  Collateral issuers;
  try {
    if (!body.add(response.body)) refuse("it holds no collateral");
    issuers.add(response.header);
  } catch (const BadInput& error) {
    refuse(error.what());
  }
  body.add(issuers);
  // One thing was asked for, so that checking it checks everything.
  const size_t signed_items =
      body.crls().size() + body.tcb_infos().size() + body.qe_identities().size();
  if (signed_items > 1 || body.certificates().size() > 3) {
    refuse("it holds more than was asked for");
  }
  return body;
}

void check(const Need& need, const Collateral& answer, const TrustMaterial& known) {
  // Only issuers are borrowed from the cache: a good copy there must not vouch for a bad answer.
  TrustMaterial trial = {known.roots, known.time, answer, answer};
  for (const Certificate& certificate : known.all.certificates()) {
    if (!snp::Leaf::from(certificate)) trial.all.add(certificate);
  }
  if (const auto fault = need.fault_in(trial)) refuse(*fault);
  for (const Certificate& certificate : answer.certificates()) {
    if (!is_vouched_for(certificate, trial)) {
      refuse("no trusted root vouches for " + certificate.label());
    }
  }
  if (need.name.ends_with("-crl") == answer.crls().empty() ||
      need.issuer_header.empty() !=
          (answer.tcb_infos().empty() && answer.qe_identities().empty())) {
    refuse("it is not the kind of thing that was asked for");
  }
}

std::string write(const std::string& folder, std::string_view name, std::string_view bytes) {
  const char* extension = bytes.starts_with('{') ? "json" : bytes.starts_with('0') ? "der" : "pem";
  std::string path =
      std::filesystem::path(folder) /
      fmt::format("{}-{}.{}", name, to_hex(digest(HashAlgorithm::kSha256, bytes).substr(0, 8)),
                  extension);
  write_file(path, bytes);
  return path;
}

}  // namespace

Stored store(const Need& need, const Response& response, const std::string& folder,
             const TrustMaterial& known) {
  const Collateral answer = parse(response);
  check(need, answer, known);

  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw BadInput("cannot_write",
                   fmt::format("{}: cannot write: {}", printable(folder), error.message()));
  }
  if (!response.header.empty()) write(folder, "intel-tcb-signing-chain", response.header);
  return {write(folder, need.name, response.body), answer};
}

}  // namespace verbatim::verifier::fetch
