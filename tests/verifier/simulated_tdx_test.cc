// SIMULATED TDX quotes and vTPMs, spoilt one field at a time, for what no real file shows.

#include "base/base64.h"
#include "base/hex.h"
#include "initdata/annotation.h"
#include "tests/support/expect.h"
#include "tests/verifier/support.h"
#include "verifier/memo.h"
#include "verifier/render.h"
#include "verifier/simulator/layout.h"
#include "verifier/simulator/tdx.h"

namespace verbatim::testing {
namespace {

using namespace verifier;
using namespace verifier::simulator;
using namespace std::chrono_literals;
using enum HashAlgorithm;

constexpr Time kNow(1'800'000'000s);
constexpr std::string_view kDocument =
    "version = '0.1.0'\nalgorithm = 'sha256'\n[data]\n'policy.rego' = 'package agent_policy'\n";

const TdxKeys& keys() {
  static const TdxKeys generated;
  return generated;
}

const Key& tpm_key() {
  static const Key generated = new_rsa_key();
  return generated;
}

// An Azure paravisor's vTPM, which quotes PCRs 4 and 8.
struct Tpm {
  std::string claims = R"({"keys":[{"kid":"HCLAkPub","e":"AQAB","n":")" +
                       to_base64(rsa_modulus(tpm_key())) + "\"}]}";
  std::string nonce = "nonce";
  std::string selection = "100100";
  std::string pcr4 = digest(kSha256, "kernel");
  std::string pcr8 = digest(kSha256, std::string(32, '\0') + digest(kSha256, kDocument));
  std::string quoted_pcrs = pcr4 + pcr8;
  std::string signed_suffix;

  std::string wrap(const std::string& quote) const {
    const std::string hcl = lay_out(1232, {{0, "HCLA"}, {1224, "\4"}, {1228, "\1"}}) +
                            little_endian(static_cast<uint32_t>(claims.size())) + claims;
    const std::string message = from_hex("ff5443478018000000") + static_cast<char>(nonce.size()) +
                                nonce + std::string(25, '\0') +
                                from_hex("00000001000b03" + selection + "0020") +
                                digest(kSha256, quoted_pcrs);
    const Json::Object tpm_quote = {
        {"message", to_hex(message)},
        {"signature", to_hex(sign_rsa(tpm_key(), message + signed_suffix))},
        {"pcrs", Json::Array{to_hex(pcr4), to_hex(pcr8)}}};
    return Json(Json::Object{{"tpm_quote", tpm_quote},
                             {"hcl_report", to_base64(hcl)},
                             {"td_quote", to_base64(quote)}})
        .dump();
  }
};

// Evidence and expectations that pass all eight checks, until a test changes a member.
struct Scenario : TdxScenario {
  Scenario() : TdxScenario(keys(), kNow) {
    expected.initdata = initdata::read_source(kDocument, "pod.toml");
    bind(kSha256);
    report_data = "nonce";
    expected.report_data = parse_nonce(to_hex(report_data));
    expected.measurement = mr_td;
    expected.rtmrs = {std::nullopt, rtmr1, std::string(48, '\0')};
  }

  void bind(HashAlgorithm algorithm) {
    expected.initdata->algorithm = algorithm;
    mr_config_id = digest(algorithm, kDocument).substr(0, 48);
  }

  Tpm& on_azure() {
    expected.azure_vtpm = true;
    expected.pcrs[4] = tpm.emplace().pcr4;
    report_data = digest(kSha256, tpm->claims);
    mr_config_id.clear();
    return *tpm;
  }

  Verification run() const {
    TdxEvidence evidence = sign();
    Collateral anchor;
    anchor.add(evidence.root);
    Context context = {.roots = use_pinned_roots
                                    ? TrustRoots::pinned()
                                    : TrustRoots::insecurely_only(anchor.certificates().at(0)),
                       .time = kNow,
                       .expected = expected};
    if (withheld != nullptr) (evidence.*withheld).clear();
    for (const std::string& file : {evidence.tcb_info, evidence.qe_identity, evidence.tcb_signer,
                                    evidence.root_crl, evidence.pck_crl, also_offered}) {
      context.collateral.add(file);
    }
    return verify(parse_evidence(tpm ? tpm->wrap(evidence.quote) : evidence.quote), context);
  }

  Expectations expected;
  std::optional<Tpm> tpm;
  bool use_pinned_roots = false;
  std::string TdxEvidence::*withheld = nullptr;
  std::string also_offered;
};

struct Case {
  const char* outcome;
  void (*change)(Scenario&);

  Verification run() const {
    Scenario scenario;
    change(scenario);
    return scenario.run();
  }
};

// One row to a line reads better here than the formatter's three.
// clang-format off
#define ROW(outcome, ...) {outcome, []([[maybe_unused]] Scenario& t) { __VA_ARGS__; }}

// The one check that fails, and why.
constexpr Case kFailures[] = {
    ROW("signature:quote_signature", t.quote_key = keys().pck),
    ROW("signature:attestation_key_binding", t.quote_key = t.attestation_key = keys().pck),
    ROW("signature:qe_report_signature", t.qe_report_key = keys().intermediate),
    ROW("signature:vtpm_key_binding", t.on_azure().claims += ' '),
    ROW("signature:vtpm_signature", t.on_azure().signed_suffix = "x"),
    ROW("signature:vtpm_pcr_digest", t.on_azure().quoted_pcrs[0] ^= 1),
    ROW("chain:certificate_chain", t.use_pinned_roots = true),
    ROW("chain:certificate_chain", t.pck.issuer.key = keys().root),
    ROW("chain:certificate_chain", t.pck.issuer = t.root.subject),
    ROW("chain:certificate_chain", t.intermediate.issuer.key = keys().pck),
    ROW("chain:certificate_chain", t.intermediate.is_authority = false),
    ROW("chain:certificate_chain", t.pck.subject.common_name = "Another"),
    ROW("chain:certificate_algorithm",
        t.pck.issuer.key = t.intermediate.subject.key = tpm_key()),
    ROW("chain:certificate_expired", t.pck.validity.until = kNow - 1s),
    ROW("chain:certificate_expired", t.root.validity.until = kNow - 1s),
    ROW("chain:certificate_not_yet_valid", t.intermediate.validity.from = kNow + 1s),
    ROW("chain:certificate_extension", t.fmspc = "short"),
    ROW("chain:certificate_extension", t.sgx_svns[0] = '\x80'),
    ROW("chain:qe_untrusted", t.qe_mr_signer.back() ^= 1),
    ROW("chain:qe_untrusted", t.qe_product = 1),
    ROW("chain:qe_untrusted", t.qe_attributes = "\x17"),
    ROW("revocation:certificate_revoked", t.pck_crl.revoked_serials = {3}),
    ROW("revocation:certificate_revoked", t.root_crl.revoked_serials = {2}),
    ROW("revocation:crl_expired", t.pck_crl.validity.until = kNow - 1s),
    ROW("revocation:crl_expired", t.root_crl.validity.until = kNow - 1s),
    ROW("revocation:crl_signature", t.pck_crl.issuer.key = keys().pck),
    ROW("tcb:certificate_revoked", t.root_crl.revoked_serials = {4}),
    ROW("tcb:certificate_expired", t.tcb_signer.validity.until = kNow - 1s),
    ROW("tcb:collateral_signature", t.tcb_info.key = keys().pck),
    ROW("tcb:collateral_signature", t.qe_identity.key = keys().root),
    ROW("tcb:collateral_expired", t.tcb_info.validity.until = kNow - 1s),
    ROW("tcb:collateral_expired", t.qe_identity.validity.until = kNow - 1s),
    ROW("tcb:collateral_not_yet_valid", t.tcb_info.validity.from = kNow + 1s),
    ROW("tcb:fmspc_mismatch", t.fmspc.back() ^= 1),
    ROW("tcb:pce_id_mismatch", t.pce_id.back() ^= 1),
    ROW("tcb:module_unknown", t.tee_tcb_svn[1] = 2),
    ROW("tcb:module_mismatch", t.mr_signer_seam = "x"),
    ROW("tcb:module_mismatch", t.seam_attributes = "x"),
    ROW("tcb:qe_identity_mismatch", t.qe_miscselect = "x"),
    ROW("tcb:qe_identity_mismatch", t.qe_attributes = "\x05"),
    ROW("tcb:tcb_status", t.tcb_info.newest = "SWHardeningNeeded"),
    ROW("tcb:tcb_status", Scenario newer = t; newer.tcb_info.evaluation_data_number = 19;
        newer.tcb_info.newest = "OutOfDate"; t.also_offered = newer.sign().tcb_info),
    ROW("tcb:tcb_revoked", t.newest_module = "Revoked"),
    ROW("tcb:tcb_no_level", t.sgx_svns[7] = 2),
    ROW("tcb:tcb_evaluation_too_old", t.qe_identity.evaluation_data_number = 17;
        t.expected.minimum_tcb_evaluation_data_number = 18),
    ROW("tcb:product_unexpected", t.expected.product = snp::Product::kMilan),
    ROW("debug:debug_allowed", t.td_attributes |= 1),
    ROW("debug:debug_allowed", t.td_attributes |= 1U << 4),
    ROW("debug:migration_agent_allowed", t.td_attributes |= 1U << 29),
    ROW("measurement:measurement_mismatch", t.mr_td.back() ^= 1),
    ROW("measurement:rtmr_mismatch", t.rtmr1.back() ^= 1),
    ROW("measurement:pcr_mismatch", t.on_azure(); t.expected.pcrs[4][0] ^= 1),
    ROW("nonce:nonce_mismatch", t.report_data += "x"),
    ROW("nonce:nonce_mismatch", t.on_azure().nonce += "x"),
    ROW("initdata:binding_mismatch", t.mr_config_id.resize(48); t.mr_config_id.back() = 1),
    ROW("initdata:binding_mismatch", t.bind(kSha384); t.mr_config_id.resize(32)),
    ROW("initdata:binding_mismatch", t.on_azure(); t.expected.initdata->measured += '#'),
};

// The checks that are undecided, and why.
constexpr Case kUndecided[] = {
    ROW("revocation:crl_missing", t.withheld = &TdxEvidence::root_crl),
    ROW("revocation:crl_missing", t.withheld = &TdxEvidence::pck_crl),
    ROW("tcb:tcb_info_missing", t.withheld = &TdxEvidence::tcb_info),
    ROW("tcb:tcb_info_missing", t.tcb_info.id = "SGX"),
    ROW("tcb:qe_identity_missing", t.qe_identity.id = "QE"),
    ROW("tcb:tcb_signer_missing", t.withheld = &TdxEvidence::tcb_signer),
    ROW("tcb:tcb_signer_missing", t.tcb_signer.issuer = t.intermediate.subject),
    ROW("tcb:tcb_signer_missing", t.tcb_signer.issuer.key = keys().pck),
    ROW("tcb:tcb_signer_missing", t.tcb_signer.subject.common_name = "Another"),
    ROW("tcb:tcb_component_absent", t.expected.minimum_tcb[snp::TcbComponent::kSnp] = 1),
    ROW("nonce:vtpm_not_expected initdata:vtpm_not_expected",
        t.on_azure(); t.expected.azure_vtpm = false; t.expected.pcrs.clear()),
    ROW("nonce:vtpm_quote_missing initdata:vtpm_quote_missing", t.expected.azure_vtpm = true),
    ROW("initdata:vtpm_pcr_missing", t.on_azure().selection = "100200"),
    ROW("measurement:vtpm_pcr_missing", t.on_azure(); t.expected.pcrs[5] = t.expected.pcrs[4]),
};

// Each is accepted, with these warnings.
constexpr Case kAccepted[] = {
    ROW("", {}),
    ROW("", t.version = 4),
    ROW("", t.body_type = 2),
    ROW("", t.body_type = 4),
    ROW("", t.bind(kSha384)),
    ROW("", t.bind(kSha512)),
    ROW("", t.on_azure()),
    ROW("", t.tee_tcb_svn = from_hex("090005")),
    ROW("", t.td_attributes |= 1U << 29; t.expected.allow_migration_agent = true),
    ROW("", t.qe_svn = 3; t.expected.accepted_tcb_statuses = std::set{tdx::Status::kOutOfDate}),
    ROW("", t.expected.minimum_tcb[snp::TcbComponent::kSnp] = 1;
        t.expected.minimum_tcb_evaluation_data_number = 18),
    ROW("rtmrs_not_pinned", t.expected.rtmrs = {}),
    ROW("pcrs_not_pinned", t.on_azure(); t.expected.pcrs.clear()),
    ROW("sept_ve_enabled", t.td_attributes = 0),
    ROW("service_td", t.mr_servicetd = "x"),
};

// The merged status, then its advisories.
constexpr Case kStatuses[] = {
    ROW("OutOfDate SIMULATED-platform", t.sgx_svns[15] = 4),
    ROW("OutOfDate SIMULATED-platform", t.pce_svn = 12),
    ROW("OutOfDate SIMULATED-platform", t.tee_tcb_svn[2] = t.tee_tcb_svn2[2] = 4),
    ROW("TDRelaunchAdvised SIMULATED-platform", t.tee_tcb_svn[2] = 4),
    ROW("NoMatch", t.tee_tcb_svn2[0] = 3),
    ROW("NoMatch", t.tee_tcb_svn2[1] = 9),
    ROW("OutOfDate SIMULATED-module", t.version = 4; t.tee_tcb_svn[0] = 5),
    ROW("OutOfDate SIMULATED-module", t.tee_tcb_svn[0] = t.tee_tcb_svn2[0] = 5),
    ROW("TDRelaunchAdvised SIMULATED-module", t.tee_tcb_svn[0] = 5),
    ROW("TDRelaunchAdvisedConfigurationNeeded SIMULATED-module SIMULATED-platform",
        t.tee_tcb_svn[0] = 5; t.tcb_info.newest = "ConfigurationNeeded"),
    ROW("OutOfDate SIMULATED-module SIMULATED-platform", t.tee_tcb_svn[0] = 5; t.pce_svn = 12),
    ROW("OutOfDate SIMULATED-module SIMULATED-qe", t.tee_tcb_svn[0] = 5; t.qe_svn = 3),
    ROW("OutOfDateConfigurationNeeded SIMULATED-platform SIMULATED-qe",
        t.qe_svn = 3; t.tcb_info.newest = "ConfigurationAndSWHardeningNeeded"),
    ROW("Revoked SIMULATED-qe", t.qe_identity.newest = "Revoked"),
    ROW("Revoked SIMULATED-platform", t.tcb_info.newest = "Revoked"),
    ROW("NoMatch", t.tee_tcb_svn[1] = 0),
    ROW("NoMatch", t.tee_tcb_svn[0] = 3),
    ROW("NoMatch", t.qe_svn = 1),
};
// clang-format on

TEST(SimulatedTdx, EachFaultFailsItsCheckAlone) {
  for (const Case& test : kFailures) {
    const Verification outcome = test.run();
    SCOPED_TRACE("row " + std::to_string(&test - kFailures) + "\n" + to_text(outcome));
    EXPECT_EQ(checks_with(Result::kFail, outcome), test.outcome);
    EXPECT_EQ(outcome.checks.verdict(), Verdict::kRejected);
    EXPECT_TRUE(outcome.checks.is_authentic() || !outcome.grade);
  }
}

TEST(SimulatedTdx, WhatIsMissingLeavesTheVerdictUndecided) {
  for (const Case& test : kUndecided) {
    const Verification outcome = test.run();
    EXPECT_EQ(checks_with(Result::kUndecided, outcome), test.outcome) << to_text(outcome);
    EXPECT_EQ(outcome.checks.verdict(), Verdict::kUndecided);
  }
}

TEST(SimulatedTdx, HarmlessDifferencesPassAllEightChecks) {
  for (const Case& test : kAccepted) {
    const Verification outcome = test.run();
    SCOPED_TRACE(to_text(outcome));
    EXPECT_EQ(
        checks_with(Result::kPass, outcome),
        "signature:ok chain:ok revocation:ok tcb:ok debug:ok measurement:ok nonce:ok initdata:ok");
    std::string warnings;
    for (const Warning& warning : outcome.warnings) warnings += warning.id;
    EXPECT_EQ(warnings, test.outcome);
  }
}

TEST(SimulatedTdx, StatusesMergeByIntelsRules) {
  for (const Case& test : kStatuses) {
    const tdx::Grade grade = test.run().grade.value();
    std::string status(name_of(grade.status));
    for (const std::string& advisory : grade.advisories) status += ' ' + advisory;
    EXPECT_EQ(status, test.outcome) << "row " << &test - kStatuses;
  }
}

TEST(SimulatedTdx, AMismatchNamesTheCauseThatFits) {
  const std::string text(kDocument);
  const std::string crlf = "version = '0.1.0'\r\nalgorithm = 'sha256'\r\n[data]\r\n";
  const std::string lf = "version = '0.1.0'\nalgorithm = 'sha256'\n[data]\n";
  const std::string annotation = initdata::make_annotation(text);
  const struct {
    std::string cause;
    std::string given;
    std::string attested;
  } cases[] = {
      {"final_newline", text, digest(kSha256, text + '\n')},
      {"final_newline", text, digest(kSha256, text.substr(0, text.size() - 1))},
      {"line_endings", lf, digest(kSha256, crlf)},
      {"line_endings", crlf, digest(kSha256, lf)},
      {"byte_order_mark", "\xEF\xBB\xBF" + text, digest(kSha256, text)},
      {"algorithm", text, digest(kSha512, text)},
      {"algorithm", text, digest(kSha384, std::string(text).replace(text.find("256"), 3, "384"))},
      {"double_encoding", text, digest(kSha256, to_base64(text))},
      {"double_encoding", annotation, digest(kSha256, annotation)},
      {"policy_alone", text, digest(kSha256, "package agent_policy")},
      {"not_bound", text, ""},
      {"", text, digest(kSha256, "something else")},
  };
  for (const auto& test : cases) {
    Scenario scenario;
    scenario.expected.initdata = initdata::read_source(test.given, "given");
    scenario.mr_config_id = test.attested.substr(0, 48);
    const Finding finding = scenario.run().checks[Check::kInitdata];
    EXPECT_EQ(finding.result, Result::kFail);
    EXPECT_EQ(finding.cause, test.cause) << finding.message;
  }
}

TEST(SimulatedTdx, QuotesOfAnotherKindAreRefusedByName) {
  const std::string quote = Scenario().sign().quote;
  const auto with = [&](size_t offset, char byte) {
    return [&quote, offset, byte] {
      return parse_evidence(std::string(quote).replace(offset, 1, 1, byte));
    };
  };
  EXPECT_CONTAINS(refusal<CannotDecide>(with(0, 6)).what(), "the quote version is 6");
  EXPECT_CONTAINS(refusal<CannotDecide>(with(2, 3)).what(), "the attestation key type is 3");
  EXPECT_CONTAINS(refusal<CannotDecide>(with(48, 5)).what(), "the body type is 5");
  EXPECT_CONTAINS(refusal<CannotDecide>(with(834, 5)).what(), "certification data type is 5");
  EXPECT_EQ(refusal(with(12, 0)).reason(), "quote_vendor");
  EXPECT_EQ(refusal(with(48, 2)).reason(), "trailing_bytes");
  EXPECT_EQ(refusal(with(quote.rfind("BEGIN"), 'b')).reason(), "quote_chain");
}

TEST(Memo, ComputesEachKeyOnce) {
  Memo<int> memo;
  int calls = 0;
  for (const char* key : {"a", "b", "a", "b"}) {
    EXPECT_EQ(memo.get(key, [&] { return ++calls; }), *key == 'a' ? 1 : 2);
  }
}

}  // namespace
}  // namespace verbatim::testing
