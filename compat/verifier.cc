#include "verifier/verify.h"

namespace verbatim::verifier {

Basis basis_for(const Evidence& evidence, const Context& context) {
  return trust_material_for(evidence, context);
}

}  // namespace verbatim::verifier
