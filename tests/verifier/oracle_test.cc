// Compares verdicts and fields with go-sev-guest and go-tdx-guest, through tests/oracle/go.

#include "tests/support/oracle.h"

#include <iostream>
#include <map>
#include <sstream>

#include "base/hex.h"
#include "tests/support/evidence_corpus.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

using namespace verifier;

struct Question {
  std::string name;
  Json for_oracle;
  std::string evidence;
  Context context;
};

// `test` is a case of the manifest, and `dated` is that or one of its appraisals.
Question ask(const Json& test, const Json& dated, std::string evidence, const std::string& suffix) {
  const bool is_tdx = test.at("kind").string() == "tdx";
  Context context = &dated == &test ? context_of(test) : context_of(test, dated);
  // Changed evidence must be refused for its signature. go-tdx-guest's `verify` ignores debugging.
  context.skips.add(is_tdx ? "measurement,nonce,debug" : "measurement,nonce");
  Json::Object json = question_for_oracle(test, dated, evidence);
  if (const auto& source = context.expected.initdata) {
    json.emplace_back("host_data", to_hex(source->host_data()));
  }
  return {test.at("name").string() + suffix, json, std::move(evidence), context};
}

std::vector<Question> all_questions() {
  constexpr size_t kInMeasurement = 0xBE;  // Of a report, and of a quote of either version.
  std::vector<Question> questions;
  for (const Json& test : hardware_cases()) {
    std::string evidence = evidence_of(test);
    questions.push_back(ask(test, test, evidence, ""));
    for (const Json& appraisal : appraisals_of(test)) {
      questions.push_back(
          ask(test, appraisal, evidence, " with " + appraisal.at("collateral").string()));
    }
    if (test.at("verdict").string() != "valid") continue;
    evidence[kInMeasurement] ^= 1;
    questions.push_back(ask(test, test, evidence, ", changed"));
  }
  return questions;
}

TEST(Oracle, AgreesOnTheCorpusButForTheDifferencesInTheDocs) {
  REQUIRE_SHARED_DATA();
  SKIP_UNLESS(has_oracle(kEvidenceOracle), "Go, for scripts/build-oracles");
  // Each question with another verdict, and what the oracle then says: "" where it accepts.
  std::map<std::string, std::string> differences = {
      {"v5-turin-aci", "not an AMD KDS OID"},
      {"v5-turin-routex", "not an AMD KDS OID"},
      {"stale-amd-crl", ""},
      {"v4-uptodate-phala with intel/b0c06f000000-20250619", R"(TCB info("B0C06F000000"))"},
      {"v5-uptodate", "quote format not supported"},
      {"v5-uptodate with intel/90c06f000000-20260316", "quote format not supported"},
      {"v5-servtd-alibaba", "quote format not supported"},
      {"v5-servtd-alibaba with intel/90c06f000000-20250605", "quote format not supported"},
      {"v5-no-tcb-level", "quote format not supported"},
  };

  const std::vector<Question> questions = all_questions();
  std::string input;
  for (const Question& question : questions) input += question.for_oracle.dump() + '\n';
  const Outcome oracle = run_program({oracle_path(kEvidenceOracle)}, input);
  ASSERT_EQ(oracle.exit_code, 0) << oracle.err;

  std::istringstream lines(oracle.out);
  size_t agreed = 0;
  size_t fields = 0;
  for (const Question& question : questions) {
    std::string line;
    // go-tdx-guest logs to standard output.
    while (!line.starts_with('{')) ASSERT_TRUE(std::getline(lines, line));
    const Json answer = Json::parse(line);
    const std::string& refused = answer.at("refusal").string();
    SCOPED_TRACE(question.name + ": " + refused);
    const Verification ours = verify(parse_evidence(question.evidence), question.context);
    if (const Json& theirs = answer.at("fields"); !theirs.is_null()) {
      const Json our_fields = ours.fields;
      for (const auto& [name, value] : theirs.object()) {
        EXPECT_EQ(our_fields.at(name).dump(), value.dump()) << name;
      }
      fields += theirs.object().size();
    }
    if (refused.empty() == (ours.checks.verdict() == Verdict::kAccepted)) {
      ++agreed;
    } else if (const auto known = differences.extract(question.name)) {
      EXPECT_EQ(refused.empty(), known.mapped().empty());
      EXPECT_CONTAINS(refused, known.mapped());
    } else {
      ADD_FAILURE() << "Verbatim says " << name_of(ours.checks.verdict());
    }
  }
  for (const auto& unused : differences) ADD_FAILURE() << unused.first << " no longer differs";
  std::cout << agreed << " of " << questions.size() << " verdicts and " << fields
            << " fields agree\n";
}

}  // namespace
}  // namespace verbatim::testing
