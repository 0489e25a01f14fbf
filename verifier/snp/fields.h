#pragma once

#include <optional>

#include "base/json.h"
#include "verifier/snp/leaf.h"
#include "verifier/snp/report.h"

namespace verbatim::verifier::snp {

// What the report and its leaf claim. A field that needs an absent product or leaf is left out.
Json::Object fields_of(const Report& report, std::optional<Product> product,
                       const std::optional<Leaf>& leaf);

}  // namespace verbatim::verifier::snp
