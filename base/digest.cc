#include "base/digest.h"

// The low-level functions read no OPENSSL_CONF and load no provider, so the environment cannot
// change a digest and start-up costs nothing.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <stdexcept>

namespace verbatim {
namespace {

template <typename Context, typename Update, typename Final>
std::string hash(std::string_view bytes, size_t size, int (*init)(Context*), Update update,
                 Final finish) {
  Context context;
  std::string result(size, '\0');
  if (init(&context) != 1 || update(&context, bytes.data(), bytes.size()) != 1 ||
      finish(reinterpret_cast<unsigned char*>(result.data()), &context) != 1) {
    throw std::runtime_error("OpenSSL could not compute a digest");
  }
  return result;
}

}  // namespace

std::string_view name_of(HashAlgorithm algorithm) {
  if (algorithm == HashAlgorithm::kSha256) return "sha256";
  return algorithm == HashAlgorithm::kSha384 ? "sha384" : "sha512";
}

std::optional<HashAlgorithm> hash_algorithm_named(std::string_view name) {
  for (const auto algorithm :
       {HashAlgorithm::kSha256, HashAlgorithm::kSha384, HashAlgorithm::kSha512}) {
    if (name == name_of(algorithm)) return algorithm;
  }
  return std::nullopt;
}

std::string digest(HashAlgorithm algorithm, std::string_view bytes) {
  if (algorithm == HashAlgorithm::kSha256) {
    return hash(bytes, SHA256_DIGEST_LENGTH, SHA256_Init, SHA256_Update, SHA256_Final);
  }
  if (algorithm == HashAlgorithm::kSha384) {
    return hash(bytes, SHA384_DIGEST_LENGTH, SHA384_Init, SHA384_Update, SHA384_Final);
  }
  return hash(bytes, SHA512_DIGEST_LENGTH, SHA512_Init, SHA512_Update, SHA512_Final);
}

}  // namespace verbatim
