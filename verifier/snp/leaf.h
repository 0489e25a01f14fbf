#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verifier/check.h"
#include "verifier/collateral.h"
#include "verifier/snp/product.h"
#include "verifier/snp/report.h"
#include "verifier/x509.h"

namespace verbatim::verifier::snp {

// The certificate of a key that signs reports. Its claims count only once its chain is checked.
struct Leaf {
  Certificate certificate;
  SigningKey kind;

  // Nothing, unless the certificate is named as a VCEK or VLEK.
  static std::optional<Leaf> from(const Certificate& certificate);

  // By the name of its issuer.
  std::optional<Product> product() const;
  std::optional<std::string> product_name() const;
  std::optional<std::string> csp_id() const;
  // The chip id of a VCEK: 64 bytes, or the first 8 on Turin.
  std::optional<std::string> hardware_id() const;

  // Why this is not the certificate for the key, product, chip and TCB that `report` claims.
  std::optional<Finding> mismatch_with(const Report& report) const;
};

std::vector<Leaf> leaves_in(const Collateral& collateral);

// AMD's Key Distribution Service, and where it has the report's VCEK, if the report says enough.
inline constexpr std::string_view kKeyService = "https://kdsintf.amd.com";
std::optional<std::string> vcek_path(const Report& report, Product product);

// The common name of the intermediate that issues such leaves: the ASK or the ASVK.
std::string intermediate_name(SigningKey kind, Product product);

// The product of an ASK or ASVK with this common name.
std::optional<Product> product_of_intermediate(std::string_view common_name);

}  // namespace verbatim::verifier::snp
