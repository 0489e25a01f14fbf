// SIMULATED evidence, spoilt one field at a time, for what no real file shows.

#include "base/base64.h"
#include "base/hex.h"
#include "tests/support/expect.h"
#include "tests/verifier/support.h"
#include "verifier/render.h"
#include "verifier/simulator/snp.h"

namespace verbatim::testing {
namespace {

using namespace verifier;
using namespace verifier::simulator;
using namespace std::chrono_literals;
using enum snp::TcbComponent;
using snp::Product;
using snp::SigningKey;

constexpr Time kNow(1'800'000'000s);

const SnpKeys& keys() {
  static const SnpKeys generated;
  return generated;
}

// Evidence and expectations that pass all nine checks, until a test changes a member.
struct Scenario : SnpScenario {
  explicit Scenario(Product product = Product::kMilan, SigningKey kind = SigningKey::kVcek)
      : SnpScenario(keys(), kNow, product, kind) {
    bind(HashAlgorithm::kSha256);
    report_data = "nonce";
    expected.report_data = parse_nonce(to_hex(report_data));
    expected.measurement = measurement;
    expected.minimum_tcb = {{kBootloader, 4}, {kTee, 2}, {kSnp, 24}, {kMicrocode, 219}};
  }

  void bind(HashAlgorithm algorithm) {
    expected.initdata = {.place = "pod.yaml", .measured = "a policy", .algorithm = algorithm};
    host_data = digest(algorithm, "a policy").substr(0, 32);
  }

  Verification run() const {
    SnpEvidence evidence = sign();
    Collateral anchor;
    anchor.add(evidence.root);
    Context context = {.roots = TrustRoots::insecurely_only(anchor.certificates().at(0)),
                       .time = kNow,
                       .expected = expected,
                       .skips = skips};
    if (use_pinned_roots) context.roots = TrustRoots::pinned();
    if (withheld != nullptr) (evidence.*withheld).clear();
    context.collateral.add(offered_first + evidence.root + evidence.intermediate + evidence.leaf +
                           evidence.crl);
    return verify(parse_evidence(evidence.report), context);
  }

  Expectations expected;
  Skips skips;
  bool use_pinned_roots = false;
  std::string SnpEvidence::*withheld = nullptr;
  std::string offered_first;
};

struct Case {
  const char* outcome;
  void (*change)(Scenario&);
};

// The one check that fails, and why.
constexpr Case kFailures[] = {
    {"signature:report_signature", [](Scenario& t) { t.report_key = new_ec_key("P-384"); }},
    {"signature:report_signature",
     [](Scenario& t) { t.report_key = t.leaf.subject.key = new_ec_key("P-256"); }},
    {"signature:report_signature", [](Scenario& t) { t.leaf.subject.key = keys().root; }},
    {"chain:untrusted_root", [](Scenario& t) { t.use_pinned_roots = true; }},
    {"chain:certificate_chain", [](Scenario& t) { t.leaf.issuer.key = keys().root; }},
    {"chain:certificate_chain",
     [](Scenario& t) { t.intermediate.issuer.key = keys().intermediate; }},
    {"chain:certificate_chain", [](Scenario& t) { t.intermediate.is_authority = false; }},
    {"chain:certificate_chain", [](Scenario& t) { t.leaf.issuer = t.root.subject; }},
    {"chain:certificate_chain",
     [](Scenario& t) {
       t.leaf.issuer.common_name = t.intermediate.subject.common_name = "SEV-VLEK-Milan";
     }},
    {"chain:certificate_chain",
     [](Scenario& t) {
       t.root.subject.common_name = "ARK-Genoa";
       t.root.issuer = t.intermediate.issuer = t.root.subject;
     }},
    {"chain:certificate_algorithm", [](Scenario& t) { t.leaf.salt_size = 20; }},
    {"chain:certificate_expired", [](Scenario& t) { t.leaf.validity.until = kNow - 1s; }},
    {"chain:certificate_expired", [](Scenario& t) { t.intermediate.validity.until = kNow - 1s; }},
    {"chain:certificate_expired", [](Scenario& t) { t.root.validity.until = kNow - 1s; }},
    {"chain:certificate_not_yet_valid", [](Scenario& t) { t.leaf.validity.from = kNow + 1s; }},
    {"chain:signing_key_mismatch", [](Scenario& t) { t.key_info = 4; }},
    {"chain:product_mismatch", [](Scenario& t) { t.cpuid = from_hex("191101"); }},
    {"chain:chip_id_mismatch", [](Scenario& t) { t.chip_id.back() ^= 1; }},
    {"chain:chip_id_mismatch",
     [](Scenario& t) {
       t = Scenario(Product::kTurin);
       t.chip_id += 'x';
     }},
    {"chain:tcb_mismatch", [](Scenario& t) { ++t.reported_tcb[0]; }},
    {"chain:tcb_mismatch", [](Scenario& t) { ++t.reported_tcb[1]; }},
    {"chain:tcb_mismatch", [](Scenario& t) { ++t.reported_tcb[6]; }},
    {"chain:tcb_mismatch", [](Scenario& t) { ++t.reported_tcb[7]; }},
    {"chain:tcb_mismatch",
     [](Scenario& t) {
       t = Scenario(Product::kTurin);
       ++t.reported_tcb[0];
     }},
    {"chain:certificate_extension",
     [](Scenario& t) { t.set_leaf_extension("3.8", from_hex("0201db")); }},
    {"chain:certificate_extension",
     [](Scenario& t) { t.set_leaf_extension("3.8", from_hex("020201db")); }},
    {"chain:certificate_extension",
     [](Scenario& t) { t.set_leaf_extension("4", t.chip_id.substr(0, 8)); }},
    {"chain:certificate_extension",
     [](Scenario& t) { t.leaf.extensions.push_back(t.leaf.extensions.front()); }},
    {"chain:certificate_extension",
     [](Scenario& t) {
       t = Scenario(Product::kMilan, SigningKey::kVlek);
       t.set_leaf_extension("5", "");
     }},
    {"revocation:certificate_revoked",
     [](Scenario& t) {
       t.crl.revoked_serials = {7, 2};
     }},
    {"revocation:certificate_revoked",
     [](Scenario& t) {
       t.offered_first = issue(t.crl);
       t.crl.revoked_serials = {2};
       t.crl.validity.until = kNow - 1s;
     }},
    {"revocation:crl_expired", [](Scenario& t) { t.crl.validity.until = kNow - 1s; }},
    {"revocation:crl_not_yet_valid", [](Scenario& t) { t.crl.validity.from = kNow + 1s; }},
    {"revocation:crl_signature", [](Scenario& t) { t.crl.issuer.key = keys().intermediate; }},
    {"tcb:tcb_below_minimum",
     [](Scenario& t) {
       t.expected.minimum_tcb = {{kTee, 3}, {kSnp, 0}};
     }},
    {"tcb:launch_tcb_below_minimum", [](Scenario& t) { --t.launch_tcb[6]; }},
    {"tcb:product_unexpected", [](Scenario& t) { t.expected.product = Product::kGenoa; }},
    {"debug:debug_allowed", [](Scenario& t) { t.policy |= 1U << 19; }},
    {"debug:migration_agent_allowed", [](Scenario& t) { t.policy |= 1U << 18; }},
    {"vmpl:vmpl_mismatch", [](Scenario& t) { t.vmpl = 1; }},
    {"vmpl:vmpl_mismatch", [](Scenario& t) { t.expected.vmpl = 1; }},
    {"measurement:measurement_mismatch", [](Scenario& t) { t.measurement.back() ^= 1; }},
    {"measurement:rtmr_mismatch", [](Scenario& t) { t.expected.rtmrs[1] = t.measurement; }},
    {"nonce:nonce_mismatch", [](Scenario& t) { t.report_data += " and more"; }},
    {"initdata:binding_mismatch", [](Scenario& t) { t.host_data.back() ^= 1; }},
    {"initdata:binding_mismatch", [](Scenario& t) { t.host_data.clear(); }},
    {"vmpl:vmpl_mismatch",  // A failure outranks a check that is undecided.
     [](Scenario& t) {
       t.vmpl = 1;
       t.withheld = &SnpEvidence::leaf;
     }},
};

// The first check that is undecided, and why.
constexpr Case kUndecided[] = {
    {"signature:leaf_missing", [](Scenario& t) { t.withheld = &SnpEvidence::leaf; }},
    {"chain:issuer_missing", [](Scenario& t) { t.withheld = &SnpEvidence::intermediate; }},
    {"chain:issuer_missing", [](Scenario& t) { t.withheld = &SnpEvidence::root; }},
    {"chain:product_unknown", [](Scenario& t) { t.cpuid = from_hex("1a5000"); }},
    {"revocation:crl_missing", [](Scenario& t) { t.withheld = &SnpEvidence::crl; }},
    {"revocation:crl_missing", [](Scenario& t) { t.crl.is_delta = true; }},
    {"revocation:crl_missing", [](Scenario& t) { t.crl.issuer = t.intermediate.subject; }},
    {"tcb:tcb_component_absent", [](Scenario& t) { t.expected.minimum_tcb[kFmc] = 1; }},
    {"tcb:tcb_component_absent",
     [](Scenario& t) {
       t.expected.minimum_tcb.clear();
       t.expected.minimum_tcb_evaluation_data_number = 18;
     }},
    {"measurement:measurement_missing", [](Scenario& t) { t.expected.measurement.reset(); }},
    {"nonce:nonce_missing", [](Scenario& t) { t.expected.report_data.reset(); }},
    {"initdata:initdata_missing", [](Scenario& t) { t.expected.initdata.reset(); }},
};

constexpr Case kHarmless[] = {
    {"nothing", [](Scenario&) {}},
    {"version 2", [](Scenario& t) { t.version = 2; }},
    {"Turin", [](Scenario& t) { t = Scenario(Product::kTurin); }},
    {"Turin's VLEK", [](Scenario& t) { t = Scenario(Product::kTurin, SigningKey::kVlek); }},
    {"Genoa's VLEK", [](Scenario& t) { t = Scenario(Product::kGenoa, SigningKey::kVlek); }},
    {"sha384", [](Scenario& t) { t.bind(HashAlgorithm::kSha384); }},
    {"sha512", [](Scenario& t) { t.bind(HashAlgorithm::kSha512); }},
    {"a masked chip id", [](Scenario& t) { t.chip_id.clear(); }},
    {"a chip id that looks like DER",
     [](Scenario& t) { t.set_leaf_extension("4", t.chip_id.replace(0, 2, "\x04\x3E")); }},
    {"new flags", [](Scenario& t) { t.platform_info = t.policy |= uint64_t{1} << 40; }},
    {"valid for just this second",
     [](Scenario& t) {
       t.leaf.validity = t.crl.validity = {kNow, kNow};
     }},
    {"another serial revoked", [](Scenario& t) { t.crl.revoked_serials = {3}; }},
    {"a migration agent that is allowed",
     [](Scenario& t) {
       t.policy |= 1U << 18;
       t.expected.allow_migration_agent = true;
     }},
    {"an expired, a forged and a stale twin of the collateral",
     [](Scenario& t) {
       Scenario twin = t;
       twin.leaf.validity.until = twin.crl.validity.until = kNow - 1s;
       twin.intermediate.issuer.key = keys().intermediate;
       twin.root.serial = 9;
       const SnpEvidence stray = twin.sign();
       t.offered_first = stray.root + stray.intermediate + stray.leaf + stray.crl;
     }},
};

Scenario changed_by(const Case& test) {
  Scenario scenario;
  test.change(scenario);
  return scenario;
}

TEST(Simulated, EachFaultFailsItsCheckAlone) {
  for (const Case& test : kFailures) {
    const Verification outcome = changed_by(test).run();
    SCOPED_TRACE("row " + std::to_string(&test - kFailures) + "\n" + to_text(outcome));
    EXPECT_EQ(checks_with(Result::kFail, outcome), test.outcome);
    EXPECT_EQ(outcome.checks.verdict(), Verdict::kRejected);
  }
}

TEST(Simulated, SkippingWaivesAllButSignatureAndChain) {
  for (const Case& test : kFailures) {
    Scenario scenario = changed_by(test);
    scenario.skips.add("revocation,tcb,debug,vmpl,measurement,nonce,initdata");
    const std::string_view fault = test.outcome;
    const bool authentic = !fault.starts_with("signature") && !fault.starts_with("chain") &&
                           scenario.withheld == nullptr;
    EXPECT_EQ(scenario.run().checks.verdict() == Verdict::kAccepted, authentic) << fault;
  }
}

TEST(Simulated, WhatIsMissingLeavesTheVerdictUndecided) {
  for (const Case& test : kUndecided) {
    const Verification outcome = changed_by(test).run();
    SCOPED_TRACE(to_text(outcome));
    EXPECT_TRUE(checks_with(Result::kUndecided, outcome).starts_with(test.outcome)) << test.outcome;
    EXPECT_EQ(outcome.checks.verdict(), Verdict::kUndecided);
  }
}

TEST(Simulated, HarmlessDifferencesPassAllNineChecks) {
  for (const Case& test : kHarmless) {
    EXPECT_EQ(checks_with(Result::kPass, changed_by(test).run()),
              "signature:ok chain:ok revocation:ok tcb:ok debug:ok vmpl:ok measurement:ok nonce:ok "
              "initdata:ok")
        << test.outcome;
  }
}

TEST(Simulated, NothingPassesOnTheWordOfAForgedReport) {
  Scenario scenario;
  scenario.use_pinned_roots = true;
  EXPECT_EQ(checks_with(Result::kPass, scenario.run()), "signature:ok");
}

TEST(Simulated, SignedButMalformedReportsAreRefused) {
  constexpr Case kMalformed[] = {
      {"report_version", [](Scenario& t) { t.version = 1; }},
      {"report_policy", [](Scenario& t) { t.policy = 0x10000; }},
      {"report_algorithm", [](Scenario& t) { t.signature_algorithm = 2; }},
      {"report_signing_key", [](Scenario& t) { t.key_info = 7U << 2; }},
  };
  for (const Case& test : kMalformed) {
    EXPECT_EQ(refusal([&] { return changed_by(test).run(); }).reason(), test.outcome);
  }
  Scenario newer;
  newer.version = 6;
  EXPECT_EQ(refusal<CannotDecide>([&] { return newer.run(); }).reason(), "report_version");
}

TEST(Simulated, TheTextAdmitsWhatWasNotCheckedAndEscapesNames) {
  Scenario scenario;
  scenario.policy |= 1U << 19;
  scenario.skips.add("debug");
  scenario.expected.minimum_tcb.clear();
  const std::string text = to_text(scenario.run());
  EXPECT_CONTAINS(text, "skipped    debug        would have failed: ");
  EXPECT_CONTAINS(text, "no minimum was set");
  EXPECT_CONTAINS(text, "\naccepted at 2027-01-15T08:00:00Z; not checked: debug; INSECURE");

  scenario.root.subject.common_name = "\x1B[2J\naccepted";
  scenario.root.issuer = scenario.intermediate.issuer = scenario.root.subject;
  EXPECT_CONTAINS(to_text(scenario.run()), R"("\u{1b}[2J\naccepted" of "SIMULATED, not AMD")");
}

TEST(Simulated, Base64ThatStartsAsHexadecimalMightIsStillBase64) {
  Scenario scenario;
  scenario.version = 4;
  scenario.policy |= 1U << 18;
  std::string report = scenario.sign().report;
  report.replace(0x04, 4, 4, '\0').replace(0x10, 2, 2, '\0');  // GUEST_SVN, and FAMILY_ID's start.
  const std::string text = to_base64(report);
  ASSERT_TRUE(text.starts_with("BAAAAAAAAAAAAAcAAAAAAAAA"));
  EXPECT_EQ(std::get<snp::Report>(parse_evidence(text).hardware).policy, scenario.policy);
}

TEST(Checklist, AForgottenCheckIsNotAPass) {
  EXPECT_EQ(Checklist().verdict(), Verdict::kUndecided);
}

TEST(Pem, IsReadAsEditorsSaveItAndRefusedWhenDamaged) {
  const std::string pem = Scenario().sign().leaf;
  const auto each_newline = [&](std::string_view replacement) {
    std::string text;
    for (const char byte : pem) text += byte == '\n' ? replacement : std::string_view(&byte, 1);
    return text;
  };
  std::string utf16 = "\xFF\xFE";
  for (const char byte : pem) utf16 += {byte, '\0'};
  Collateral collateral;
  for (const std::string& file :
       {pem, each_newline("\r\n"), each_newline("\r"), utf16, each_newline(" \n\n  "),
        "\xEF\xBB\xBF" + pem, "caf\xE9\n" + pem}) {
    EXPECT_TRUE(collateral.add(file)) << file;
  }
  EXPECT_EQ(collateral.certificates().size(), 1U);

  const auto reason = [&](const std::string& file) {
    return refusal([&] { return collateral.add(file); }).reason();
  };
  EXPECT_EQ(reason(pem.substr(0, 200)), "pem_unterminated");
  EXPECT_EQ(reason(std::string(pem).replace(40, 1, "*")), "base64_character");
  EXPECT_EQ(reason(std::string(pem).erase(40, 4)), "pem_content");
}

TEST(Timestamp, TakesRfc3339AndNothingAmbiguous) {
  for (const char* text : {"2024-02-29", "2024-02-29T00:00:00Z", "2024-02-29 00:00:00.999z",
                           "2024-02-29T05:30:00+05:30", "2024-02-28T16:00:00-08:00"}) {
    EXPECT_EQ(parse_time(text), Time(1'709'164'800s)) << text;
  }
  for (const char* text :
       {"", "now", "2023-02-29", "2024-00-01", "01/02/2024", "1709164800", "2024-02-29T00:00:00",
        "2024-02-29T24:00:00Z", "2024-02-29T00:00:00Zx"}) {
    EXPECT_EQ(refusal([&] { return parse_time(text); }).reason(), "time_format") << text;
  }
}

}  // namespace
}  // namespace verbatim::testing
