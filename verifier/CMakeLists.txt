add_library(verbatim_verifier
  appraise.cc check.cc collateral.cc expectations.cc openssl.cc pem.cc render.cc revocation.cc
  timestamp.cc trust_roots.cc verify.cc x509.cc
  snp/appraise.cc snp/authenticate.cc snp/chain.cc snp/fields.cc snp/leaf.cc snp/product.cc
  snp/report.cc snp/verify.cc)
target_link_libraries(verbatim_verifier
  PUBLIC verbatim_base verbatim_initdata
  PRIVATE OpenSSL::Crypto)

# A target of its own, so that `verbatim` holds no code that signs evidence.
add_library(verbatim_simulator simulator/authority.cc simulator/snp.cc)
target_link_libraries(verbatim_simulator PUBLIC verbatim_verifier PRIVATE OpenSSL::Crypto)
