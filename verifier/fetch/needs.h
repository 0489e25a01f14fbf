#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "verifier/evidence.h"
#include "verifier/trust_material.h"

namespace verbatim::verifier::fetch {

// One thing that a vendor publishes.
struct Need {
  std::string name;  // For its file and for messages. It holds no text from the evidence.
  std::string service;
  std::string path;
  // The response header that has the signer's certificates, if one does.
  std::string issuer_header;
  // Why `verify` would find no authentic and current copy of it in the material.
  std::function<std::optional<std::string>(const TrustMaterial&)> fault_in;
  // Where a PCCS has it in hexadecimal, if not at `path`.
  std::string pccs_path;
  bool has_early_update = false;  // Intel then has newer ones under "update=early".
};

// Each may depend on those before it. `product` is for reports that do not name theirs.
// Throws CannotDecide if the evidence does not say what to ask for.
std::vector<Need> needs_of(const Evidence& evidence, std::optional<snp::Product> product,
                           const TrustMaterial& material);

// Whether `certificate` is a trusted root, or one leads to it through `material`.
bool is_vouched_for(const Certificate& certificate, const TrustMaterial& material);

}  // namespace verbatim::verifier::fetch
