// The gate's own check of a signature may only ever agree with ssh-keygen.

#include "gate/signature.h"

#include <fmt/core.h>
#include <openssl/ec.h>
#include <openssl/evp.h>

#include <array>

#include "base/base64.h"
#include "base/file.h"
#include "tests/gate/world.h"
#include "verifier/openssl.h"

namespace verbatim::testing {
namespace {

using verifier::openssl::data_of;
using verifier::openssl::own;

const std::string kMessage = "a statement\n";

std::string ssh_string(std::string_view text) {
  return std::string{'\0', '\0', static_cast<char>(text.size() >> 8),
                     static_cast<char>(text.size())}
      .append(text);
}

std::string armoured(std::string_view bytes) {
  return "-----BEGIN SSH SIGNATURE-----\n" + to_base64(bytes) + "\n-----END SSH SIGNATURE-----\n";
}

class Signature : public GateTest {
 protected:
  bool ssh_keygen_confirms(const std::string& signature, const gate::Signer& signer) const {
    return run_program({"ssh-keygen", "-Y", "verify", "-f",
                        write("allowed", "a " + signer.public_key() + '\n'), "-I", "a", "-n",
                        "verbatim-gate", "-s", write("signature", signature)},
                       kMessage)
               .exit_code == 0;
  }

  void expect_agreement(const std::string& signature, const gate::Signer& signer) const {
    ASSERT_TRUE(ssh_keygen_confirms(signature, signer)) << signer.key_type;
    EXPECT_TRUE(openssl_confirms(signature, kMessage, signer)) << signer.key_type;
    EXPECT_FALSE(openssl_confirms(signature, kMessage + ' ', signer));
    const size_t start = signature.find('\n');
    const std::string bytes = from_base64(
        without_line_breaks(signature.substr(start, signature.rfind("\n-----END") - start)));
    EXPECT_FALSE(openssl_confirms(armoured(bytes + '\0'), kMessage, signer));
    for (size_t at = 0; at < bytes.size(); ++at) {
      std::string changed = bytes;
      changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
      EXPECT_FALSE(openssl_confirms(armoured(changed), kMessage, signer)) << at;
      EXPECT_FALSE(openssl_confirms(armoured(bytes.substr(0, at)), kMessage, signer)) << at;
    }
  }

  gate::Signer new_key(const std::string& name, const Words& options) const {
    run_program(Words{"ssh-keygen", "-q", "-N", "", "-f", path(name)} + options);
    return gate::parse_approvers(signer("a", name), 1).signers.at(0);
  }
};

TEST_F(Signature, OfACommonKeyIsConfirmedWithoutAProcess) {
  for (const std::string type : {"ed25519", "ecdsa", "rsa"}) {
    const gate::Signer key = new_key(type, {"-t", type});
    expect_agreement(sign(kMessage, type), key);
    EXPECT_FALSE(openssl_confirms(sign(kMessage, type, "git"), kMessage, key));
  }
}

TEST_F(Signature, OfAnyOtherKindIsLeftToSshKeygen) {
  const gate::Signer key = new_key("wide", {"-t", "ecdsa", "-b", "521"});
  const std::string signature = sign(kMessage, "wide");
  EXPECT_FALSE(openssl_confirms(signature, kMessage, key));
  EXPECT_EQ(refusal([&] { verify_signature(signature, kMessage, key); }).reason(), "no_error");
  EXPECT_EQ(refusal([&] { verify_signature(signature, "other", key); }).reason(),
            "signature_invalid");
}

// The hardware key is SIMULATED: OpenSSL signs what a FIDO authenticator would.
TEST_F(Signature, OfAHardwareKeyIsConfirmedToo) {
  verifier::openssl::start();
  for (const bool is_p256 : {false, true}) {
    const auto key = own(is_p256 ? EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")
                                 : EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"),
                         EVP_PKEY_free);
    std::array<unsigned char, 128> buffer = {};
    size_t size = 0;
    const auto filled = [&] {
      return std::string(buffer.begin(), buffer.begin() + static_cast<ptrdiff_t>(size));
    };
    ASSERT_EQ(
        EVP_PKEY_get_octet_string_param(key.get(), "pub", buffer.data(), buffer.size(), &size), 1);
    const std::string type =
        is_p256 ? "sk-ecdsa-sha2-nistp256@openssh.com" : "sk-ssh-ed25519@openssh.com";
    const gate::Signer signer = {{"a"},
                                 type,
                                 ssh_string(type) + (is_p256 ? ssh_string("nistp256") : "") +
                                     ssh_string(filled()) + ssh_string("ssh:")};

    const std::string scope = ssh_string("verbatim-gate") + ssh_string("") + ssh_string("sha512");
    const std::string flags_and_counter("\1\0\0\0\7", 5);
    const std::string message =
        digest(HashAlgorithm::kSha256, "ssh:") + flags_and_counter +
        digest(HashAlgorithm::kSha256,
               "SSHSIG" + scope + ssh_string(digest(HashAlgorithm::kSha512, kMessage)));
    const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    size = buffer.size();
    ASSERT_EQ(EVP_DigestSignInit(context.get(), nullptr, is_p256 ? EVP_sha256() : nullptr, nullptr,
                                 key.get()),
              1);
    ASSERT_EQ(EVP_DigestSign(context.get(), buffer.data(), &size, data_of(message), message.size()),
              1);
    std::string value = filled();
    if (is_p256) {
      // DER's integers are SSH's, under other headers.
      const size_t r_size = buffer[3];
      value = ssh_string(value.substr(4, r_size)) + ssh_string(value.substr(6 + r_size));
    }
    expect_agreement(
        armoured(fmt::format("SSHSIG{}{}{}{}", std::string("\0\0\0\1", 4), ssh_string(signer.key),
                             scope,
                             ssh_string(ssh_string(type) + ssh_string(value) + flags_and_counter))),
        signer);
  }
}

}  // namespace
}  // namespace verbatim::testing
