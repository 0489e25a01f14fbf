// From the bytes of a report or quote to its verdict, with the collateral loaded.

#include <fmt/core.h>

#include "bench/programs.h"
#include "tests/support/evidence_corpus.h"
#include "tests/support/files.h"
#include "tests/support/oracle.h"
#include "verifier/pem.h"
#include "verifier/simulator/tdx.h"

namespace verbatim::bench {
namespace {

using namespace testing;
using namespace verifier;

// Real evidence that the Go libraries accept too.
struct Sample {
  explicit Sample(std::string_view tee)
      : test(case_named(tee, tee == "snp" ? "v3-genoa" : "v4-gcp-padded-8000")),
        dated(tee == "snp" ? test : appraisals_of(test).at(0)),
        evidence(evidence_of(test)),
        context(tee == "snp" ? context_of(test) : context_of(test, dated)) {}

  Json test;
  Json dated;
  std::string evidence;
  Context context;
};

void on_verbatim(State& state, std::string_view tee) {
  const Sample sample(tee);
  while (state.KeepRunning()) {
    if (!require(state, is_accepted(sample.evidence, sample.context), "not accepted")) break;
  }
}

// One call of OpenSSL's for each signature, with its key loaded.
void snp_signature(State& state) {
  const Sample sample("snp");
  const snp::Report report = snp::parse_report(sample.evidence);
  const PublicKey key = sample.context.collateral.certificates().at(0).key();
  while (state.KeepRunning()) {
    const bool holds =
        key.verifies_p384_sha384(report.signed_bytes, report.signature_r, report.signature_s);
    if (!require(state, holds, "wrong signature")) break;
  }
}

// The quote's and the QE report's, and then as many more of the same cost as make `count`.
void tdx_signatures(State& state, int count) {
  const tdx::Quote quote = tdx::parse_quote(Sample("tdx").evidence);
  const PublicKey attestation_key = PublicKey::from_p256(quote.attestation_key);
  const PublicKey pck = quote.chain.leaf.key();
  while (state.KeepRunning()) {
    bool holds = attestation_key.verifies_p256_sha256(quote.signed_bytes, quote.signature);
    for (int i = 1; i < count; ++i) {
      holds &= pck.verifies_p256_sha256(quote.qe_report.signed_bytes, quote.qe_report_signature);
    }
    if (!require(state, holds, "wrong signature")) break;
  }
}

// A quote brings its own PCK certificate, which Verbatim checks once in a process. These SIMULATED
// quotes each have one that it has not seen.
void on_new_platforms(State& state) {
  const Time now = Sample("tdx").context.time;
  simulator::TdxKeys keys;
  const simulator::TdxEvidence first = simulator::TdxScenario(keys, now).sign();
  Context context = {.roots = TrustRoots::insecurely_only(
                         Certificate::parse(read_pem(first.root).at(0).bytes).value()),
                     .time = now};
  for (const std::string& file :
       {first.tcb_info, first.qe_identity, first.tcb_signer, first.root_crl, first.pck_crl}) {
    context.collateral.add(file);
  }
  context.skips.add("measurement,nonce,initdata");
  std::vector<std::string> quotes;
  const size_t chain = first.quote.find("-----BEGIN", first.quote.find("-----END"));
  while (std::ssize(quotes) < state.max_iterations) {
    keys.pck = simulator::new_ec_key("P-256");
    const std::string quote = simulator::TdxScenario(keys, now).sign().quote;
    // Signing again changes the issuers' certificates, and can change a length.
    if (quote.size() != first.quote.size() || quote.compare(chain, 10, "-----BEGIN") != 0) continue;
    quotes.push_back(quote.substr(0, chain) + first.quote.substr(chain));
  }
  for (size_t i = 0; state.KeepRunning(); ++i) {
    if (!require(state, is_accepted(quotes[i], context), "not accepted")) break;
  }
}

void on_go(State& state, std::string_view tee) {
  const Sample sample(tee);
  Json::Object question = question_for_oracle(sample.test, sample.dated, sample.evidence);
  question.emplace_back("repeat", 100);
  while (state.KeepRunning()) {
    const std::string out = run_program({oracle_path(kEvidenceOracle)}, Json(question).dump()).out;
    const Json answer = Json::parse(out.substr(out.rfind("{\"refusal\"")));
    const std::string& refusal = answer.at("refusal").string();
    if (!require(state, refusal.empty(), refusal)) break;
    state.SetIterationTime(static_cast<double>(answer.at("nanoseconds").unsigned_integer()) / 1e9);
  }
}

// Copies of one report. No verdict is kept, so each has its signature checked.
void fleet(State& state, size_t reports, int cores) {
  const Sample sample("snp");
  const TemporaryFolder folder;
  Words command = {"env",
                   "-C",
                   folder.path(),
                   "taskset",
                   "-c",
                   fmt::format("0-{}", cores - 1),
                   build_path("bin/verbatim"),
                   "verify",
                   "--at",
                   sample.test.at("verify_at").string(),
                   "--skip",
                   "revocation,measurement,nonce,initdata"};
  for (const char* key : {"leaf", "intermediate", "root"}) {
    command =
        command + Words{"--collateral", shared_path("attestation/" + sample.test.at(key).string())};
  }
  for (size_t i = 0; i < reports; ++i) {
    command.push_back(std::to_string(i));
    folder.write(command.back(), sample.evidence);
  }
  time_program(state, command, 0);
}

const bool kAdded = [] {
  for (const std::string tee : {"snp", "tdx"}) {
    add("verify/" + tee + "/verbatim", [=](State& state) { on_verbatim(state, tee); });
    add_self_timed("verify/" + tee + "/go", [=](State& state) {
      on_go(state, tee);
    })->Iterations(1);
  }
  add("verify/snp/signatures", snp_signature);
  add("verify/tdx/signatures", [](State& state) { tdx_signatures(state, 2); });
  add("verify/new-tdx/signatures", [](State& state) { tdx_signatures(state, 3); });
  add("verify/new-tdx/verbatim", on_new_platforms)->Iterations(200);
  for (const auto& run : {std::pair(1000U, 2), std::pair(10000U, 1), std::pair(10000U, 2)}) {
    add(fmt::format("fleet/{}/{}", run.first, run.second),
        [=](State& state) { fleet(state, run.first, run.second); })
        ->Iterations(1)
        ->Repetitions(2);
  }
  return true;
}();

}  // namespace
}  // namespace verbatim::bench
