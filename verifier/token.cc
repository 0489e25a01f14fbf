#include "verifier/token.h"

#include <fmt/core.h>
#include <openssl/pem.h>

#include <algorithm>

#include "base/hex.h"
#include "base/text.h"
#include "base/utf8.h"
#include "verifier/collateral.h"
#include "verifier/evidence_text.h"
#include "verifier/json_member.h"
#include "verifier/openssl.h"

namespace verbatim::verifier {
namespace {

[[noreturn]] void refuse(const std::string& cause) { throw BadInput("token_format", cause); }

// Draft 4 of EAR has renamed the claims.
const Json* find_either(const Json& object, std::string_view key, std::string_view old_key) {
  const Json* found = object.find(key);
  return found != nullptr ? found : object.find(old_key);
}

template <size_t size>
std::string sized(const Json& value) {
  std::string bytes = bytes_of(value);
  if (bytes.size() != size) refuse(fmt::format("has {} bytes, not {}", bytes.size(), size));
  return bytes;
}

// Earlier releases of Trustee write each claim as a string.
bool is_set(const Json& value) {
  return value.is_string() ? value.string() != "0" && value.string() != "false" : value.boolean();
}

void read_snp(const Json& claims, Token& token) {
  token.registers = {member(claims, "measurement", sized<48>)};
  token.allows_debug = member(claims, "policy_debug_allowed", is_set);
  token.allows_migration = member(claims, "policy_migrate_ma", is_set);
}

void read_tdx(const Json& claims, Token& token) {
  const Json& body = claims.at("quote").at("body");
  token.registers = {member(body, "mr_td", sized<48>), std::array<std::string, 4>()};
  for (size_t i = 0; i < 4; ++i) {
    token.registers->rtmrs->at(i) = member(body, fmt::format("rtmr_{}", i), sized<48>);
  }
  // TDATTRIBUTES: the first byte is for debugging, and bit 29 is MIGRATABLE.
  const std::string attributes = member(body, "td_attributes", sized<8>);
  token.allows_debug = attributes[0] != 0;
  token.allows_migration = (attributes[3] & 0x20) != 0;
}

void read_request(const Json& runtime_data, Token& token) {
  if (!runtime_data.is_object() || runtime_data.find("tee-pubkey") == nullptr) return;
  // A token leaves the devices' evidence out. If there was any, the binding is not found.
  const Json* devices = runtime_data.find("additional-evidence");
  token.request = read_runtime_data(runtime_data, devices != nullptr ? devices->string() : "");
}

void read_cpu(const Json& cpu, Token& token) {
  const Json* evidence = find_either(cpu, "ear_attester_claims", "ear.veraison.annotated-evidence");
  if (evidence == nullptr) return;
  const Json* claims = nullptr;
  if (const Json* name = evidence->find("tee")) {
    token.tee = name->string();
    claims = &evidence->at("claims");
  }
  for (const char* name : {"snp", "tdx"}) {
    if (claims != nullptr || evidence->find(name) == nullptr) continue;
    token.tee = name;
    claims = &evidence->at(name);
  }
  if (token.tee != "snp" && token.tee != "tdx") return;
  token.tee == "snp" ? read_snp(*claims, token) : read_tdx(*claims, token);
  token.report_data = member(*evidence, "report_data", sized<64>);
  token.initdata = member(*evidence, "init_data", token.tee == "snp" ? sized<32> : sized<48>);
  const Json* bound = cpu.find("ear_verifier_claims");
  const Json* runtime_data =
      find_either(bound != nullptr ? *bound : *evidence, "runtime_data", "runtime_data_claims");
  if (runtime_data != nullptr) read_request(*runtime_data, token);
}

std::optional<Time> time_in(const Json& claims, std::string_view key) {
  constexpr uint64_t kYear9999 = 253'370'764'800;
  if (claims.find(key) == nullptr) return std::nullopt;
  return Time(std::chrono::seconds(member(
      claims, key, [](const Json& value) { return number_up_to<uint64_t>(kYear9999, value); })));
}

void read_claims(const Json& claims, Token& token) {
  if (claims.find("eat_profile") == nullptr || claims.find("submods") == nullptr) {
    refuse("this is not an EAR: it lacks eat_profile or submods");
  }
  token.not_before = time_in(claims, "nbf");
  token.expiry = time_in(claims, "exp");
  for (const auto& attester : claims.at("submods").object()) {
    within(quote_start(attester.first), [&] {
      const Json* status = find_either(attester.second, "ear_status", "ear.status");
      if (status == nullptr) refuse("it has no status");
      token.statuses.emplace_back(attester.first, status->string());
      if (attester.first == "cpu0") read_cpu(attester.second, token);
    });
  }
}

void read_header(const Json& header, Token& token) {
  const Json* chain = header.find("x5c");
  if (const Json* key = header.find("jwk"); chain == nullptr && key != nullptr)
    chain = key->find("x5c");
  if (chain == nullptr || chain->is_null()) return;
  if (chain->array().size() > 3) refuse("x5c has more than 3 certificates");
  for (const Json& item : chain->array()) {
    const auto certificate = Certificate::parse(from_any_base64(item.string()));
    if (!certificate) refuse("a certificate of x5c is malformed");
    token.chain.push_back(*certificate);
  }
}

Token parse_jwt(std::string_view text) {
  if (std::ranges::count(text, '.') != 2) refuse("a token has three parts, with dots between them");
  const size_t first = text.find('.');
  const size_t last = text.rfind('.');
  Token token = {.signed_text = std::string(text.substr(0, last))};
  within("its claims", [&] {
    read_claims(Json::parse(from_any_base64(text.substr(first + 1, last - first - 1))), token);
  });
  within("its header", [&] {
    const Json header = Json::parse(from_any_base64(text.substr(0, first)));
    if (header.at("alg").string() != "ES256" || header.find("crit") != nullptr) {
      throw CannotDecide("token_unsupported",
                         "only the algorithm ES256 is supported, without extensions");
    }
    read_header(header, token);
  });
  token.signature = within("its signature", [&] { return from_any_base64(text.substr(last + 1)); });
  return token;
}

}  // namespace

std::optional<Token> parse_token(std::string_view file) {
  const std::string text = text_of_file(file).value_or("");
  // "eyJ" is `{"` in base64.
  if (text.starts_with("eyJ") && text.find('.') != text.npos) return parse_jwt(text);
  if (!text.starts_with('{') || text.substr(0, 64).find("\"token\"") == text.npos)
    return std::nullopt;
  const Json answer = Json::parse(text);
  if (answer.object().size() != 1) return std::nullopt;
  return member(answer, "token", [](const Json& value) { return parse_jwt(value.string()); });
}

Json::Object fields_of(const Token& token) {
  Json::Object fields = {{"statuses", Json::Object(token.statuses.begin(), token.statuses.end())},
                         {"expiry", token.expiry ? Json(format_time(*token.expiry)) : Json()}};
  if (!token.registers) return fields;
  const auto& rtmrs = token.registers->rtmrs;
  fields.emplace_back(rtmrs ? "mr_td" : "measurement", to_hex(token.registers->measurement));
  for (size_t i = 0; rtmrs && i < rtmrs->size(); ++i) {
    fields.emplace_back(fmt::format("rtmr{}", i), to_hex(rtmrs->at(i)));
  }
  fields.emplace_back(rtmrs ? "mr_config_id" : "host_data", to_hex(token.initdata));
  fields.emplace_back("report_data", to_hex(token.report_data));
  return fields;
}

bool claims_initdata(const Token& token, const std::string& digest) {
  std::string fitted = digest;
  fitted.resize(token.initdata.size(), '\0');
  return token.registers && fitted == token.initdata;
}

TokenKey parse_token_key(std::string_view file) {
  const std::string text = decode_text_file(file);
  if (utf8::trim(text).starts_with('{')) {
    const Json key = Json::parse(text);
    if (key.at("kty").string() != "EC" || key.at("crv").string() != "P-256") {
      throw BadInput("token_key", "the key is not on the curve P-256");
    }
    const auto coordinate = [](const Json& value) { return from_any_base64(value.string()); };
    return {PublicKey::from_p256(member(key, "x", coordinate) + member(key, "y", coordinate))};
  }
  Collateral found;
  found.add(text);
  if (found.certificates().size() == 1)
    return {found.certificates()[0].key(), found.certificates()[0]};
  openssl::start();
  const auto source =
      openssl::own(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all);
  // Without a callback, OpenSSL would ask the terminal for the password of a private key.
  EVP_PKEY* key = PEM_read_bio_PUBKEY(
      source.get(), nullptr, [](char*, int, int, void*) { return 0; }, nullptr);
  if (key == nullptr)
    throw BadInput("token_key", "give a JWK, or one public key or certificate in PEM");
  return {PublicKey({key, EVP_PKEY_free})};
}

}  // namespace verbatim::verifier
