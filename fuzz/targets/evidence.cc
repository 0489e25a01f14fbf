// No changed signed byte is ever accepted. An input that starts with "edit" changes one file of a
// genuine case: a byte for the case, one for the file, then the edits of edited(). Any other input
// is offered as collateral, and as evidence with a genuine one in place of "@evidence".

#include <algorithm>
#include <filesystem>

#include "base/base64.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/text.h"
#include "fuzz/target.h"
#include "tests/support/evidence_corpus.h"
#include "tests/support/files.h"
#include "verifier/pem.h"

namespace verbatim::fuzz {
namespace {

using namespace verifier;

constexpr std::string_view kEdit = "edit";
constexpr size_t kEditSize = 4;

struct Case {
  Context context;  // Without collateral.
  Parts files;      // The evidence, then collateral of which the verdict needs every file.
};

bool is_accepted(const Case& genuine, const Parts& files) {
  const Answer answer = answer_of([&] {
    Context context = genuine.context;
    for (size_t i = 1; i < files.size(); ++i) context.collateral.add(files[i]);
    return Parts{std::string(name_of(verify(parse_evidence(files[0]), context).checks.verdict()))};
  });
  return answer.parts[0] == "accepted";
}

// A file for each certificate of a chain, so that a change to one that is not needed is no finding.
void add_pieces(const std::string& file, Parts& files) {
  if (!file.starts_with('-')) return files.push_back(file);
  for (const PemBlock& block : read_pem(file)) {
    files.push_back("-----BEGIN " + block.label + "-----\n" + to_base64(block.bytes) +
                    "\n-----END " + block.label + "-----\n");
  }
}

Case case_of(const Json& test) {
  using namespace testing;
  const Json::Array appraisals = appraisals_of(test);
  Case made = {appraisals.empty() ? context_of(test) : context_of(test, appraisals[0]),
               {evidence_of(test)}};
  made.context.collateral = {};
  made.context.skips.add("debug,vmpl,measurement,nonce,initdata");
  for (const char* key : {"leaf", "intermediate", "root", "crl"}) {
    if (const Json* file = test.find(key)) add_pieces(read_data(file->string()), made.files);
  }
  if (!appraisals.empty()) {
    const std::filesystem::directory_iterator folder(
        shared_path("attestation/" + appraisals[0].at("collateral").string()));
    for (const auto& path : std::set<std::filesystem::path>(begin(folder), end(folder))) {
      add_pieces(read_file(path), made.files);
    }
  }
  for (size_t i = made.files.size(); --i > 0;) {
    Parts fewer = made.files;
    fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
    if (is_accepted(made, fewer)) made.files = fewer;
  }
  return made;
}

const std::vector<Case>& cases() {
  static const std::vector<Case> kCases = [] {
    std::vector<Case> all;
    for (const Json& test : testing::hardware_cases()) {
      if (test.at("verdict").string() != "valid") continue;
      Case made = case_of(test);
      if (is_accepted(made, made.files)) all.push_back(std::move(made));
    }
    require(all.size() >= 20, "the genuine cases are accepted");
    return all;
  }();
  return kCases;
}

// Each edit is a byte for its kind, two for its place, and one to use there.
std::string edited(std::string bytes, std::string_view edits) {
  for (; edits.size() >= kEditSize && !bytes.empty(); edits.remove_prefix(kEditSize)) {
    const auto number = [&](size_t at) -> size_t { return static_cast<unsigned char>(edits[at]); };
    const size_t at = (number(1) << 8 | number(2)) % bytes.size();
    const size_t kind = number(0) % 16;
    if (kind < 9) bytes[at] = static_cast<char>(bytes[at] ^ 1 << number(3) % 8);
    if (kind == 9 || kind == 10) bytes[at] = edits[3];
    if (kind == 11) bytes.insert(at, 1, edits[3]);
    if (kind == 12) bytes.erase(at, number(3));
    if (kind == 13) bytes.insert(at, bytes.substr(at, number(3)));
    if (kind == 14) bytes.resize(at);
    if (kind == 15) bytes = (at % 2 == 0 ? to_hex(bytes) : to_base64(bytes)).substr(0, 65536);
  }
  return bytes;
}

Parts signed_parts_of(std::string_view evidence) {
  const Evidence parsed = parse_evidence(evidence);
  if (const auto* report = std::get_if<snp::Report>(&parsed.hardware))
    return {report->signed_bytes};
  const auto& quote = std::get<tdx::Quote>(parsed.hardware);
  return {quote.signed_bytes,
          quote.attestation_key,
          quote.qe_report.signed_bytes,
          quote.qe_authentication_data,
          quote.chain.leaf.fingerprint(),
          quote.chain.intermediate.fingerprint(),
          quote.chain.root.fingerprint()};
}

// A file's own bytes, and those of its PEM blocks.
std::string decoded(const std::string& file) {
  std::string bytes = file;
  for (const PemBlock& block : read_pem(file)) bytes += block.bytes;
  return bytes;
}

// Of a genuine file of collateral: the inner object of JSON, or the first member of DER.
std::string signed_part_of(const std::string& file) {
  if (file.starts_with('{')) {
    const size_t begin = file.find('{', 1);
    return file.substr(begin, file.rfind('}', file.rfind("\"signature\"")) + 1 - begin);
  }
  const std::string der = file.starts_with('-') ? read_pem(file).at(0).bytes : file;
  size_t at = 1;
  const auto read_length = [&] {
    size_t length = 0;
    for (int left = der.at(at++) & 0x7F; left > 0; --left) {
      length = length << 8 | static_cast<unsigned char>(der.at(at++));
    }
    return length;
  };
  read_length();
  ++at;
  const size_t length = read_length();
  return der.substr(at, length);
}

void check_raw(std::string_view input) {
  const Case& genuine = cases()[input.size() % cases().size()];
  Parts files = genuine.files;
  files.emplace_back(input);
  is_accepted(genuine, files);
  files = genuine.files;
  files[0] = replaced(input, "@evidence", to_base64(files[0]));
  if (!is_accepted(genuine, files)) return count("raw bytes", "not accepted");
  require_same(signed_parts_of(files[0]), signed_parts_of(genuine.files[0]), "nothing is forged");
}

void check(std::string_view input) {
  if (!input.starts_with(kEdit) || input.size() < kEdit.size() + 2) return check_raw(input);
  input.remove_prefix(kEdit.size());
  const Case& genuine = cases()[static_cast<unsigned char>(input[0]) % cases().size()];
  // Half of all edits are of the evidence.
  const size_t choice = static_cast<unsigned char>(input[1]);
  const size_t index = choice % 2 == 0 ? 0 : choice / 2 % genuine.files.size();
  Parts files = genuine.files;
  files[index] = edited(files[index], input.substr(2));
  const std::string_view subject = index == 0 ? "edited evidence" : "edited collateral";
  if (!is_accepted(genuine, files)) return count(subject, "not accepted");
  if (index == 0) {
    require_same(signed_parts_of(files[0]), signed_parts_of(genuine.files[0]),
                 "accepted evidence has the genuine signed bytes");
  } else {
    require(decoded(files[index]).find(signed_part_of(genuine.files[index])) != std::string::npos,
            "accepted collateral has the genuine signed bytes");
  }
  count(subject, "accepted, with every signed byte as it was");
}

std::string generate(const Grammar& grammar, Random& random) {
  if (random.one_in(4)) return grammar.expand("input", random);
  std::string input(kEdit);
  for (size_t left = 2 + kEditSize * (1 + random.below(3)); left > 0; --left) {
    input += static_cast<char>(random.below(256));
  }
  return input;
}

}  // namespace

const Target kEvidence = {.name = "evidence",
                          .check = check,
                          .generator = generate,
                          .needs_agent_oracle = false,
                          .needs_shared_data = true};

}  // namespace verbatim::fuzz
