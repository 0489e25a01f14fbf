add_library(verbatim_verifier
  appraise.cc certificate_checks.cc check.cc collateral.cc event_log.cc evidence.cc
  evidence_text.cc expectations.cc inspect.cc kbs_request.cc mismatch.cc openssl.cc pem.cc
  public_key.cc render.cc request_checks.cc tee.cc timestamp.cc token.cc trust_roots.cc verify.cc
  verify_token.cc vtpm.cc x509.cc
  boot/appraise.cc boot/cause.cc boot/cmdline.cc boot/file_digest.cc boot/firmware.cc boot/guest.cc
  boot/kernel.cc boot/line_changes.cc boot/snp_launch.cc boot/tdx_launch.cc
  snp/appraise.cc snp/authenticate.cc snp/certificate_table.cc snp/chain.cc snp/fields.cc
  snp/leaf.cc snp/product.cc snp/report.cc snp/verify.cc
  tdx/authenticate.cc tdx/documents.cc tdx/grade.cc tdx/pck.cc tdx/quote.cc tdx/verify.cc)
target_link_libraries(verbatim_verifier
  PUBLIC verbatim_base verbatim_initdata
  PRIVATE OpenSSL::Crypto PkgConfig::RE2)

# Targets of their own, so that `verbatim` holds no code that uses the network or signs evidence.
add_library(verbatim_fetch fetch/cache.cc fetch/download.cc fetch/needs.cc)
target_link_libraries(verbatim_fetch PUBLIC verbatim_verifier PRIVATE verbatim_http)

add_library(verbatim_simulator simulator/authority.cc simulator/snp.cc simulator/tdx.cc)
target_link_libraries(verbatim_simulator PUBLIC verbatim_verifier PRIVATE OpenSSL::Crypto)

add_subdirectory(kata)
