#include "gate/signature.h"

#include <fmt/core.h>

#include "base/base64.h"
#include "base/byte_reader.h"
#include "base/digest.h"
#include "gate/refusal.h"
#include "verifier/public_key.h"

namespace verbatim::gate {
namespace {

using verifier::PublicKey;

constexpr std::string_view kMagic = "SSHSIG";
constexpr std::string_view kVersion1("\0\0\0\1", 4);
constexpr size_t kP256Size = 32;

std::string decode(std::string_view armoured) {
  constexpr std::string_view kBegin = "-----BEGIN SSH SIGNATURE-----\n";
  constexpr std::string_view kEnd = "\n-----END SSH SIGNATURE-----\n";
  if (!armoured.starts_with(kBegin) || !armoured.substr(kBegin.size()).ends_with(kEnd)) {
    throw Refusal("signature_invalid", "there is no SSH signature");
  }
  return from_base64(without_line_breaks(
      armoured.substr(kBegin.size(), armoured.size() - kBegin.size() - kEnd.size())));
}

// RFC 4251's `string`.
std::string_view take(ByteReader& reader, std::string_view field) {
  return reader.bytes(reader.big_endian<uint32_t>(field), field);
}

std::string with_length(std::string_view text) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(text.size() >> shift);
  return bytes.append(text);
}

// An `mpint`, at its full width. Empty if it is negative or too wide.
std::string p256_integer(std::string_view bytes) {
  if (bytes.empty() || (bytes[0] & 0x80) != 0) return "";
  if (bytes[0] == '\0') bytes.remove_prefix(1);
  return bytes.size() > kP256Size ? "" : std::string(kP256Size - bytes.size(), '\0').append(bytes);
}

bool verifies_p256(std::string_view point, std::string_view message, std::string_view signature) {
  ByteReader reader(signature);
  std::string r_and_s = p256_integer(take(reader, "r"));
  r_and_s += p256_integer(take(reader, "s"));
  return reader.remaining() == 0 && point.starts_with('\4') &&
         PublicKey::from_p256(point.substr(1)).verifies_p256_sha256(message, r_and_s);
}

bool verifies(ByteReader key, std::string message, ByteReader signature) {
  const std::string_view type = take(key, "the key's type");
  const std::string_view algorithm = take(signature, "the algorithm");
  const std::string_view value = take(signature, "the value");
  if (type == "ssh-rsa") {
    const std::string_view exponent = take(key, "the exponent");
    return algorithm == "rsa-sha2-512" && signature.remaining() == 0 &&
           PublicKey::from_rsa(take(key, "the modulus"), exponent)
               .verifies_rsa_sha512(message, value);
  }
  const bool is_p256 = type.find("ecdsa-sha2-nistp256") != type.npos;
  if (is_p256 && take(key, "the curve") != "nistp256") return false;
  const std::string_view point = take(key, "the point");
  if (type.starts_with("sk-")) {
    // PROTOCOL.u2f: a hardware key signs its application, flags and counter too.
    message = digest(HashAlgorithm::kSha256, take(key, "the application"))
                  .append(signature.bytes(5, "the flags and the counter")) +
              digest(HashAlgorithm::kSha256, message);
  }
  if (algorithm != type || signature.remaining() > 0) return false;
  if (is_p256) return verifies_p256(point, message, value);
  return type.find("ssh-ed25519") != type.npos &&
         PublicKey::from_ed25519(point).verifies_ed25519(message, value);
}

}  // namespace

std::string claimed_key(std::string_view signature) {
  const std::string bytes = decode(signature);
  ByteReader reader(bytes);
  reader.skip(kMagic.size() + kVersion1.size(), "the signature's preamble and version");
  return std::string(take(reader, "the key"));
}

// It takes only the very bytes that ssh-keygen writes by default, so it has no leniency of its own.
bool openssl_confirms(std::string_view signature, std::string_view message, const Signer& signer) {
  const std::string scope =
      with_length(kSignatureNamespace) + with_length("") + with_length("sha512");
  const std::string start =
      fmt::format("{}{}{}{}", kMagic, kVersion1, with_length(signer.key), scope);
  try {
    const std::string bytes = decode(signature);
    if (!bytes.starts_with(start)) return false;
    ByteReader rest(std::string_view(bytes).substr(start.size()));
    const ByteReader value(take(rest, "the signature"));
    const std::string hash = with_length(digest(HashAlgorithm::kSha512, message));
    return rest.remaining() == 0 &&
           verifies(ByteReader(signer.key), fmt::format("{}{}{}", kMagic, scope, hash), value);
  } catch (const BadInput&) {
    return false;
  }
}

void verify_signature(const std::string& signature, const std::string& message,
                      const Signer& signer) {
  if (openssl_confirms(signature, message, signer)) return;
  const MemoryFile allowed(fmt::format("approver {}\n", signer.public_key()));
  const MemoryFile file(signature);
  const Finished verified =
      Program{.words = {"ssh-keygen", "-Y", "verify", "-f", allowed.path(), "-I", "approver", "-n",
                        std::string(kSignatureNamespace), "-s", file.path()},
              .input = message}
          .run();
  if (verified.succeeded()) return;
  // It fails in the same way where it cannot work at all, as for a user without a name.
  if (verified.exit_code < 0 || !list_fingerprints({signer}).succeeded()) {
    throw CannotDecide("cannot_run",
                       "ssh-keygen cannot check signatures here: " + verified.complaint());
  }
  throw Refusal("signature_invalid", fmt::format("this is not {}'s signature of it: {}",
                                                 signer.person(), verified.complaint()));
}

}  // namespace verbatim::gate
