#include "verifier/boot/file_digest.h"

#include <openssl/evp.h>

#include "base/file.h"
#include "verifier/openssl.h"

namespace verbatim::verifier::boot {

FileDigest digest_of_file(HashAlgorithm algorithm, const std::string& path) {
  // QEMU gives the firmware each size in 32 bits.
  constexpr size_t kMaxSize = UINT32_MAX;
  openssl::start();
  const auto hash = openssl::own(
      EVP_MD_fetch(nullptr, std::string(name_of(algorithm)).c_str(), nullptr), EVP_MD_free);
  const auto context = openssl::own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  openssl::require(EVP_DigestInit(context.get(), hash.get()) == 1, "start a digest");
  FileDigest file = {std::string(static_cast<size_t>(EVP_MD_get_size(hash.get())), '\0')};
  read_in_pieces(path, kMaxSize, [&](std::string_view piece) {
    openssl::require(EVP_DigestUpdate(context.get(), piece.data(), piece.size()) == 1, "hash");
    file.size += piece.size();
  });
  auto* bytes = reinterpret_cast<unsigned char*>(file.digest.data());
  openssl::require(EVP_DigestFinal(context.get(), bytes, nullptr) == 1, "finish a digest");
  return file;
}

}  // namespace verbatim::verifier::boot
