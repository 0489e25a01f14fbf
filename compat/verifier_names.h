#pragma once

// Of verifier/basis.h and verifier/verify.h.
namespace verbatim::verifier {

struct Context;
struct Evidence;
struct TrustMaterial;

using Basis = TrustMaterial;
Basis basis_for(const Evidence& evidence, const Context& context);

}  // namespace verbatim::verifier
