// SIMULATED tokens in Trustee's two layouts, signed here.

#include <fmt/core.h>

#include "base/base64.h"
#include "base/hex.h"
#include "base/text.h"
#include "tests/support/expect.h"
#include "tests/verifier/support.h"
#include "verifier/pem.h"
#include "verifier/simulator/tdx.h"

namespace verbatim::testing {
namespace {

using namespace verifier;
using namespace verifier::simulator;
using namespace std::chrono_literals;

constexpr Time kNow(1'800'000'000s);
constexpr std::string_view kDocument = "version = '0.1.0'\nalgorithm = 'sha256'\n[data]\n";
constexpr std::string_view kRuntimeData =
    R"({"additional-evidence":"","nonce":"abc","tee-pubkey":{"kty":"EC","x":"a\n"}})";

std::string url_safe(std::string_view bytes) {
  return replaced(to_base64(bytes, Base64Alphabet::kUrlSafe), "=", "");
}

std::string padded(std::string bytes, size_t size) {
  bytes.resize(size, '\0');
  return to_hex(bytes);
}

std::string claims_of(const std::string& cpu) {
  return R"({"eat_profile": "tag:example", "exp": 1800000300, "submods": {"cpu0": )" + cpu + "}}";
}

std::string bound(size_t initdata_size) {
  return fmt::format(R"("init_data": "{}", "report_data": "{}")",
                     padded(digest(HashAlgorithm::kSha256, kDocument), initdata_size),
                     padded(digest(HashAlgorithm::kSha384, kRuntimeData), 64));
}

std::string snp_claims() {
  return claims_of(fmt::format(
      R"({{"ear.status": "affirming", "ear.veraison.annotated-evidence": {{{}, "runtime_data_claims": {},
          "snp": {{"measurement": "{}", "policy_debug_allowed": false, "policy_migrate_ma": "0"}}}}}})",
      bound(32), kRuntimeData, padded("m", 48)));
}

std::string tdx_claims() {
  return claims_of(fmt::format(
      R"({{"ear_status": "affirming", "ear_verifier_claims": {{"runtime_data": {1}}},
          "ear_attester_claims": {{{0}, "tee": "tdx", "claims": {{"quote": {{"body": {{"mr_td": "{2}",
          "td_attributes": "0000001000000000", "rtmr_0": "{2}", "rtmr_1": "{2}", "rtmr_2": "{2}", "rtmr_3": "{2}"}}}}}}}}}})",
      bound(48), kRuntimeData, padded("m", 48)));
}

// The simulator's root has certified its TCB signer, which plays Trustee here.
struct Trustee {
  TdxKeys keys;
  TdxEvidence files = TdxScenario(keys, kNow).sign();

  std::string sign(const std::string& claims, const std::string& algorithm = "ES256") const {
    const std::string header =
        fmt::format(R"({{"alg": "{}", "jwk": {{"x5c": ["{}"]}}}})", algorithm,
                    url_safe(read_pem(files.tcb_signer).at(0).bytes));
    const std::string text = url_safe(header) + '.' + url_safe(claims);
    return text + '.' + url_safe(sign_p256(keys.tcb_signer, text));
  }

  std::string jwk() const {
    const std::string point = p256_point(keys.tcb_signer);
    return fmt::format(R"({{"kty": "EC", "crv": "P-256", "x": "{}", "y": "{}"}})",
                       url_safe(point.substr(0, 32)), url_safe(point.substr(32)));
  }
};

const Trustee& trustee() {
  static const Trustee kTrustee;
  return kTrustee;
}

Context context_with(const std::string& key) {
  return {.roots = TrustRoots::pinned(),
          .time = kNow,
          .expected = {.measurement = from_hex(padded("m", 48)),
                       .initdata = initdata::read_source(kDocument, "pod"),
                       .challenge = "abc"},
          .token_key = parse_token_key(key)};
}

std::string faults_of(const std::string& token, const Context& context) {
  const Verification verification = verify(parse_token(token).value(), context);
  std::string text;
  for (const auto& [id, finding] : verification.checks.all()) {
    if (finding->result != Result::kPass && finding->reason != "not_authenticated")
      text += finding->reason + ' ';
  }
  EXPECT_EQ(text.empty(), verification.checks.verdict() == Verdict::kAccepted);
  return text;
}

TEST(Token, IsAcceptedOnlyUnderTheUsersKey) {
  for (const std::string& claims : {snp_claims(), tdx_claims()}) {
    const std::string token = trustee().sign(claims);
    for (const std::string& key :
         {trustee().jwk(), trustee().files.tcb_signer, trustee().files.root}) {
      EXPECT_EQ(faults_of(token + "\r\n", context_with(key)), "");
    }
    Context context = context_with(trustee().files.root);
    EXPECT_EQ(faults_of(R"({"token": ")" + token + "\"}", context), "");
    EXPECT_EQ(verify(*parse_token(token), context).public_key.at("kty").string(), "EC");
    EXPECT_EQ(faults_of(Trustee().sign(claims), context), "untrusted_root ");
    EXPECT_EQ(faults_of(Trustee().sign(claims), context_with(trustee().jwk())), "token_signature ");
    context.token_key.reset();
    EXPECT_EQ(faults_of(token, context), "token_key_missing token_key_missing ");
  }
}

TEST(Token, EachClaimIsChecked) {
  const Context context = context_with(trustee().jwk());
  const std::array<std::string, 4> cases[] = {
      {snp_claims(), "affirming", "warning", "token_status "},
      {snp_claims(), R"("cpu0")", R"("gpu0": {"ear.status": "none"}, "cpu0")", "token_status "},
      {snp_claims(), "1800000300", "1800000000", "token_expired "},
      {snp_claims(), R"("exp")", R"("iat")", "token_no_expiry "},
      {snp_claims(), R"("exp")", R"("nbf": 1800000001, "exp")", "token_not_yet_valid "},
      {snp_claims(), "false", "true", "debug_allowed "},
      {snp_claims(), R"("0")", R"("1")", "migration_agent_allowed "},
      {snp_claims(), R"("6d00)", R"("6e00)", "measurement_mismatch "},
      {snp_claims(), R"("abc")", R"("abd")", "nonce_mismatch "},
      {snp_claims(), R"("EC")", R"("RSA")", "nonce_mismatch "},
      {tdx_claims(), "0000001000", "0100001000", "debug_allowed "},
      {tdx_claims(), "00\", \"report_data", "01\", \"report_data", "binding_mismatch "}};
  for (const auto& [claims, from, to, fault] : cases) {
    EXPECT_EQ(faults_of(trustee().sign(replaced(claims, from, to)), context), fault) << to;
  }
  Context with_floor = context;
  with_floor.expected.minimum_tcb_evaluation_data_number = 1;
  EXPECT_EQ(faults_of(trustee().sign(tdx_claims()), with_floor), "tcb_not_in_token ");
}

TEST(Token, NoChangedByteIsAccepted) {
  const Context context = context_with(trustee().jwk());
  const std::string token = trustee().sign(snp_claims());
  for (size_t at = 0; at < token.size(); at += 3) {
    std::string changed = token;
    changed[at] = changed[at] == 'A' ? 'B' : 'A';
    bool is_accepted = false;
    refusal<Error>([&] {
      const auto parsed = parse_token(changed);
      is_accepted = parsed && verify(*parsed, context).checks.verdict() == Verdict::kAccepted;
    });
    EXPECT_FALSE(is_accepted) << at;
  }
}

TEST(Token, OthersAreRefusedWithTheCause) {
  EXPECT_CONTAINS(refusal([] { return parse_token(trustee().sign("{}", "RS384")); }).what(),
                  "not an EAR");
  EXPECT_EQ(refusal<CannotDecide>([] {
              return parse_token(trustee().sign(snp_claims(), "none"));
            }).reason(),
            "token_unsupported");
  EXPECT_EQ(refusal([] { return parse_token_key("no key"); }).reason(), "token_key");
  EXPECT_FALSE(parse_token(R"({"quote": "AA=="})"));
}

TEST(Token, ARealOneOfASoftwareTeeIsRejected) {
  REQUIRE_SHARED_DATA();
  Context context = context_with(trustee().jwk());
  context.time = Time(1'789'109'700s);
  EXPECT_CONTAINS(
      faults_of(trustee().sign(read_shared("measurement/ear/draft-04/claims.json")), context),
      "token_tee_unsupported token_status ");
}

}  // namespace
}  // namespace verbatim::testing
