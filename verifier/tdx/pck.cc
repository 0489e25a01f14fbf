#include "verifier/tdx/pck.h"

#include <fmt/core.h>
#include <openssl/asn1.h>
#include <openssl/objects.h>

#include <array>
#include <map>
#include <memory>

#include "verifier/memo.h"
#include "verifier/openssl.h"

namespace verbatim::verifier::tdx {
namespace {

constexpr std::string_view kSgxExtension = "1.2.840.113741.1.13.1";

using Sequence = std::shared_ptr<ASN1_SEQUENCE_ANY>;

Sequence decode_sequence(std::string_view der) {
  const unsigned char* cursor = openssl::data_of(der);
  Sequence items(d2i_ASN1_SEQUENCE_ANY(nullptr, &cursor, static_cast<long>(der.size())),
                 [](ASN1_SEQUENCE_ANY* all) { sk_ASN1_TYPE_pop_free(all, ASN1_TYPE_free); });
  return cursor == openssl::data_of(der) + der.size() ? items : nullptr;
}

// Empty for a value of another type. A SEQUENCE keeps its header.
std::string bytes_of(const ASN1_TYPE* value, int type) {
  if (value == nullptr || ASN1_TYPE_get(value) != type) return "";
  return openssl::bytes_of(value->value.asn1_string);
}

// SEQUENCE OF SEQUENCE { OBJECT IDENTIFIER, ANY }. One that is malformed or repeats an identifier
// has no members.
class Members {
 public:
  explicit Members(std::string_view der) {
    const Sequence items = decode_sequence(der);
    for (int i = 0; items && i < sk_ASN1_TYPE_num(items.get()); ++i) {
      if (add(decode_sequence(bytes_of(sk_ASN1_TYPE_value(items.get(), i), V_ASN1_SEQUENCE)))) {
        continue;
      }
      pairs_.clear();
      return;
    }
  }

  // The value at `arc` below the extension's identifier, or null.
  const ASN1_TYPE* at(std::string_view arc) const {
    const auto found = pairs_.find(fmt::format("{}.{}", kSgxExtension, arc));
    return found == pairs_.end() ? nullptr : sk_ASN1_TYPE_value(found->second.get(), 1);
  }

 private:
  bool add(const Sequence& pair) {
    if (!pair || sk_ASN1_TYPE_num(pair.get()) != 2) return false;
    const ASN1_TYPE* key = sk_ASN1_TYPE_value(pair.get(), 0);
    std::array<char, 64> oid = {};
    return ASN1_TYPE_get(key) == V_ASN1_OBJECT &&
           OBJ_obj2txt(oid.data(), oid.size(), key->value.object, /*no_name=*/1) > 0 &&
           pairs_.emplace(oid.data(), pair).second;
  }

  std::map<std::string, Sequence> pairs_;
};

std::optional<uint16_t> integer_up_to(uint16_t maximum, const ASN1_TYPE* value) {
  uint64_t number = 0;
  if (value == nullptr || ASN1_TYPE_get(value) != V_ASN1_INTEGER ||
      ASN1_INTEGER_get_uint64(&number, value->value.integer) != 1 || number > maximum) {
    return std::nullopt;
  }
  return static_cast<uint16_t>(number);
}

std::optional<Platform> read_platform(const Certificate& pck) {
  const Members extension(pck.extension(std::string(kSgxExtension)).value_or(""));
  const Members tcb(bytes_of(extension.at("2"), V_ASN1_SEQUENCE));
  Platform platform = {.fmspc = bytes_of(extension.at("4"), V_ASN1_OCTET_STRING),
                       .pce_id = bytes_of(extension.at("3"), V_ASN1_OCTET_STRING)};
  for (int component = 1; component <= 16; ++component) {
    const auto svn = integer_up_to(UINT8_MAX, tcb.at(fmt::format("2.{}", component)));
    if (!svn) return std::nullopt;
    platform.sgx_svns += static_cast<char>(*svn);
  }
  const auto pce_svn = integer_up_to(UINT16_MAX, tcb.at("2.17"));
  if (!pce_svn || platform.fmspc.size() != 6 || platform.pce_id.size() != 2) return std::nullopt;
  platform.pce_svn = *pce_svn;
  return platform;
}

}  // namespace

std::optional<Platform> platform_of(const Certificate& pck) {
  static Memo<std::optional<Platform>> platforms;
  return platforms.get(pck.fingerprint(), [&] { return read_platform(pck); });
}

}  // namespace verbatim::verifier::tdx
