// Firmware, kernels, event logs, requests, tokens and expectations. An input that starts with
// "edit" changes a real or SIMULATED one: a byte picks it, and then each three bytes are a place
// and a value. Every reader gets every input, and must answer or refuse with a reason.

#include "base/base64.h"
#include "base/text.h"
#include "fuzz/target.h"
#include "tests/support/files.h"
#include "tests/support/simulated_boot.h"
#include "verifier/boot/kernel.h"
#include "verifier/render.h"

namespace verbatim::fuzz {
namespace {

using namespace verifier;
using namespace verifier::boot;

constexpr std::string_view kEdit = "edit";

const Parts& originals() {
  static const Parts kOriginals = [] {
    const auto data = [](const std::string& name) {
      return testing::read_shared("measurement/" + name);
    };
    const std::string tables = data("snp/firmware/amdsev-tables.bin");
    const SnpLaunch launch = {snp_firmware_digest(tables), read_snp_tables(tables),
                              std::string(32, 'k')};
    return Parts{tables,
                 data("tdx/mrtd/firmware.bin"),
                 testing::simulated_kernel("code"),
                 data("ccel/unpadded-untagged/ccel.bin"),
                 data("aael/no-ccel/log.bin"),
                 data("tpm/ubuntu-2104/log.bin"),
                 data("kbs/azure-genoa/attest.json"),
                 data("ear/draft-04/claims.json"),
                 expectations_text(to_json(Guest{.inputs = {.cmdline = "quiet", .snp = launch}}))};
  }();
  return kOriginals;
}

// Tables are at the ends of their files, so places count from either end.
std::string edited(std::string_view edits) {
  const auto number = [&](size_t at) -> size_t { return static_cast<unsigned char>(edits[at]); };
  std::string bytes = originals()[number(0) % originals().size()];
  for (size_t i = 1; i + 2 < edits.size(); i += 3) {
    const size_t distance = ((number(i) & 0x0F) << 8 | number(i + 1)) >> (number(i) >> 5);
    const size_t at = distance % bytes.size();
    bytes[(number(i) & 0x10) != 0 ? at : bytes.size() - 1 - at] = edits[i + 2];
  }
  return bytes;
}

void read_with(std::string_view subject, const std::function<void()>& read) {
  const Answer answer = answer_of([&] {
    read();
    return Parts();
  });
  count(subject, answer.is_value() ? "read" : "refused");
}

void check_log(std::string_view bytes) {
  const EventLog log = parse_event_log(bytes);
  require_printable(Json(fields_of(log)).dump() + Json(events_json(log)).dump());
  if (log.kind != EventLog::Kind::kTdx) return;
  for (const auto& [index, value] : log.registers) {
    require(value == replay(HashAlgorithm::kSha384, log.digests_of(index)),
            "a register is its events' replay");
  }
}

void check_token(const std::string& text) {
  const auto token = parse_token(text);
  if (!token) return;
  const Verification verification = verify(*token, {.roots = TrustRoots::pinned()});
  require_printable(replaced(to_text(verification), "\n", " "));
  require(verification.checks.verdict() != Verdict::kAccepted, "no token passes without a key");
}

void check(std::string_view input) {
  const bool is_edit = input.starts_with(kEdit) && input.size() > kEdit.size();
  const std::string bytes = is_edit ? edited(input.substr(kEdit.size())) : std::string(input);
  read_with("SEV-SNP's firmware", [&] {
    const SnpTables tables = read_snp_tables(bytes);
    measurement_of({snp_firmware_digest(bytes), tables, std::string(32, 'k')}, "");
  });
  read_with("TDX's firmware", [&] {
    const std::vector<TdxSection> sections = read_tdx_sections(bytes);
    mrtd_of(sections, bytes[0] % 2 == 0);
    hob_digest(sections, 4096);
    variables_digest(sections);
  });
  read_with("a kernel", [&] {
    authenticode_digest(bytes);
    authenticode_digest(as_patched_by_qemu(bytes, 2048, 1));
  });
  read_with("an event log", [&] { check_log(bytes); });
  read_with("a request", [&] { parse_evidence(bytes); });
  read_with("expectations", [&] { parse_expectations(bytes); });
  read_with("a token", [&] {
    check_token(bytes.starts_with('{')
                    ? to_base64(R"({"alg":"ES256"})") + '.' + to_base64(bytes) + ".AA"
                    : bytes);
  });
  read_with("a token's key", [&] { parse_token_key(bytes); });
}

std::string generate(const Grammar& grammar, Random& random) {
  if (random.one_in(5)) return grammar.expand("input", random);
  std::string input(kEdit);
  for (size_t left = 1 + 3 * (1 + random.below(3)); left > 0; --left)
    input += static_cast<char>(random.below(256));
  return input;
}

}  // namespace

const Target kBoot = {.name = "boot",
                      .check = check,
                      .generator = generate,
                      .needs_agent_oracle = false,
                      .needs_shared_data = true};

}  // namespace verbatim::fuzz
