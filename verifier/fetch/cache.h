#pragma once

#include <string>

#include "verifier/fetch/download.h"
#include "verifier/fetch/needs.h"
#include "verifier/trust_material.h"

namespace verbatim::verifier::fetch {

struct Stored {
  std::string path;
  Collateral contents;
};

// Checks `response` as `verify` would, then adds it to `folder`. Files are named by their content,
// so an older answer never replaces a newer one. Throws CannotDecide, having written nothing, if it
// is not what `need` asked for.
Stored store(const Need& need, const Response& response, const std::string& folder,
             const TrustMaterial& known);

}  // namespace verbatim::verifier::fetch
