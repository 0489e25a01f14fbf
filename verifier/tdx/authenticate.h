#pragma once

#include "verifier/check.h"
#include "verifier/tdx/quote.h"
#include "verifier/trust_material.h"

namespace verbatim::verifier::tdx {

// The PCK signs the QE's report, which names the attestation key, which signs the quote.
Finding check_signature(const Quote& quote);

// Whether a trusted root vouches for the PCK, and the enclave that it signed for is Intel's QE.
Finding check_chain(const Quote& quote, const TrustMaterial& material);

// These need `chain` to have passed.
Finding check_revocation(const PckChain& chain, const TrustMaterial& material);

template <typename Document>
struct Endorsed {
  std::shared_ptr<const Document> document;
  Finding refusal;  // Why there is none.
};

// The newest document for this quote that is current and that the quote's root vouches for.
Endorsed<TcbInfo> find_tcb_info(const Quote& quote, const TrustMaterial& material);
Endorsed<QeIdentity> find_qe_identity(const Quote& quote, const TrustMaterial& material);

}  // namespace verbatim::verifier::tdx
