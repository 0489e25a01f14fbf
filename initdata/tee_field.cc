#include "initdata/tee_field.h"

namespace verbatim::initdata {

std::string fit_digest(std::string digest, TeeField field) {
  digest.resize(static_cast<size_t>(field), '\0');
  return digest;
}

}  // namespace verbatim::initdata
