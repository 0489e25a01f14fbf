#pragma once

#include <cstddef>
#include <string>

namespace verbatim::initdata {

// The fields of a hardware report that carry the digest. Each value is the field's size.
enum class TeeField : size_t { kSnpHostData = 32, kTdxMrConfigId = 48 };

// `digest` cut at its end, or followed by zeros, to fill `field`.
std::string fit_digest(std::string digest, TeeField field);

}  // namespace verbatim::initdata
