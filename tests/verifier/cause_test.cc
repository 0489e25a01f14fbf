// Each input of a SIMULATED guest is changed in turn, and must then be named.

#include "verifier/boot/cause.h"

#include "base/text.h"
#include "tests/support/expect.h"
#include "tests/support/simulated_boot.h"
#include "verifier/appraise.h"
#include "verifier/boot/appraise.h"

namespace verbatim::testing {
namespace {

using namespace verifier;
using namespace verifier::boot;
using enum HashAlgorithm;

constexpr std::string_view kLine =
    "console=hvc0 console=hvc1 quiet panic=1 selinux=0 hash=00112233445566778899aabbccddeeff";

Guest snp_guest(void (*change)(SnpLaunch&, std::string&) = nullptr) {
  SnpLaunch launch = {
      .firmware_digest = digest(kSha384, "firmware"),
      .tables = {{{0x800000, 0x9000, 1}, {0x809000, 0x1000, 0x10}}, 0x80B004, 0x809C00},
      .kernel_sha256 = digest(kSha256, "kernel"),
      .initrd_sha256 = digest(kSha256, "initrd")};
  std::string line(kLine);
  if (change != nullptr) change(launch, line);
  return {.measurement = measurement_of(launch, line), .inputs = {.cmdline = line, .snp = launch}};
}

std::string text_of(const std::optional<Cause>& cause) {
  return cause ? cause->id + ": " + cause->explanation : "none";
}

#define SNP(...) \
  snp_guest(     \
      []([[maybe_unused]] SnpLaunch& launch, [[maybe_unused]] std::string& line) { __VA_ARGS__; })

TEST(Cause, OnSevSnpIsFoundBySearch) {
  const std::vector<Guest> others = {
    SNP(launch.kernel_sha256 = digest(kSha256, "new");
        launch.initrd_sha256 = digest(kSha256, "new"))
  };
  const std::pair<Guest, const char*> cases[] = {
      {SNP(launch.vcpus = 4), "vcpus: the guest has 4 vCPUs and not 1"},
      {SNP(launch.vcpu_type = vcpu_type_named("EPYC-Milan"); launch.vcpus = 300),
       "300 vCPUs and not 1, and the vCPUs are EPYC-Milan"},
      {SNP(launch.guest_features = 0x21),
       "guest_features: the guest features are 0x21 and not 0x1"},
      {SNP(line += " agent.debug_console"),
       R"(cmdline: the command line also has "agent.debug_console")"},
      {SNP(line = replaced(line, "quiet", "debug"); launch.vcpus = 2),
       R"(has "debug" and not "quiet", and the guest has 2)"},
      {SNP(line = replaced(line, " panic=1", "")), R"(lacks "panic=1")"},
      {SNP(line.back() = '7'), R"(has "hash=00112233445566778899aabbccddeef7")"},
      {SNP(launch.initrd_sha256.reset()), "initrd: the initrd is none"},
      {SNP(launch.kernel_sha256.reset()), "kernel: the kernel is none"},
      {SNP(launch.kernel_sha256 = digest(kSha256, "new")),
       "kernel: the kernel is 11507a0e2f5e69d5..."},
      {SNP(line = "given"), R"(cmdline: the command line has "given")"},
      {SNP(launch.kernel_sha256 = digest(kSha256, "unknown")), ": no likely change"}};
  for (const auto& [booted, cause] : cases) {
    EXPECT_CONTAINS(
        text_of(find_cause({*booted.measurement}, snp_guest(), {nullptr, "given", others})), cause);
  }
}

struct TdxBoot {
  std::string mrtd = digest(kSha384, "firmware");
  std::vector<std::string> rtmr0 = {digest(kSha384, "hob"), digest(kSha384, "variables"),
                                    digest(kSha384, "acpi")};
  std::string kernel = digest(kSha384, "kernel");
  std::string line{kLine};
  std::string initrd = digest(kSha384, "initrd");
  InitrdPlace place = InitrdPlace::kPrefix;
  bool has_separator = true;

  Registers registers() const {
    return {mrtd,
            {{replay(kSha384, rtmr0), rtmr1_of(kernel, has_separator),
              rtmr2_of(cmdline_digest(line, place), initrd), std::string(48, '\0')}}};
  }

  EventLog log() const {
    const auto of = [](std::string_view text) { return digest(kSha384, text); };
    return parse_event_log(simulated_log(
        {rtmr0,
         {kernel, of("Calling EFI Application from Boot Option"), of(std::string(4, '\0')),
          of("Exit Boot Services Invocation"), of("Exit Boot Services Returned with Success")},
         {cmdline_digest(line, place), initrd}}));
  }

  Guest guest() const {
    const auto rtmrs = *registers().rtmrs;
    return {mrtd,
            {rtmrs[0], rtmrs[1], rtmrs[2]},
            {},
            {.cmdline = line,
             .tdx = TdxLaunch{
                 {}, rtmr0, kernel, initrd, digest(kSha384, "two"), digest(kSha384, "patched")}}};
  }
};

#define TDX(...)  \
  [] {            \
    TdxBoot boot; \
    __VA_ARGS__;  \
    return boot;  \
  }()

TEST(Cause, OnTdxIsFoundByRegisterAndByLog) {
  const struct {
    TdxBoot booted;
    const char* without_log;
    const char* with_log;
  } cases[] = {
      {TDX(boot.mrtd[0] ^= 1), "firmware: ", "firmware: "},
      {TDX(boot.mrtd = digest(kSha384, "two")), "with --older two-pass", "release: "},
      {TDX(boot.rtmr0[0][0] ^= 1), "vm_shape: ", "memory: "},
      {TDX(boot.rtmr0[2][0] ^= 1), "vm_shape: ", "its event 2 differs"},
      {TDX(boot.kernel[0] ^= 1), "kernel: ", "kernel: the kernel is "},
      {TDX(boot.kernel = digest(kSha384, "patched")), "--older patched-kernel", "release: "},
      {TDX(boot.has_separator = false), "--older no-separator", "release: "},
      {TDX(boot.place = InitrdPlace::kSuffix), "--older initrd-suffix", "release: "},
      {TDX(boot.initrd[0] ^= 1), ": the command line or the initrd differs",
       "initrd: the initrd is "},
      {TDX(boot.line += " agent.debug_console"), "also has \"agent.debug_console\"", "cmdline: "},
      {TDX(boot.line = "other"), "--event-log tells which", "cmdline: the command line differs"},
      {TDX(boot.line += " debug"; boot.initrd[0] ^= 1), "or the initrd",
       ", and the command line also has \"debug\""}};
  for (const auto& [booted, without_log, with_log] : cases) {
    const EventLog log = booted.log();
    EXPECT_CONTAINS(text_of(find_cause(booted.registers(), TdxBoot().guest(), {})), without_log);
    EXPECT_CONTAINS(text_of(find_cause(booted.registers(), TdxBoot().guest(), {&log})), with_log);
  }
  EXPECT_CONTAINS(text_of(find_cause(TdxBoot().registers(), snp_guest(), {})), "tee: ");
}

// The last check, and the findings about the guest.
std::string appraised(const TdxBoot& booted, const Logs& logs, const Expectations& expected) {
  Verification verification;
  appraise(booted.registers(), logs, expected, verification);
  const auto [id, finding] = verification.checks.all().back();
  std::string text = std::string(id) + ':' + finding->reason;
  for (const GuestFinding& each : verification.guest_findings) text += ' ' + each.id;
  return text;
}

TEST(Cause, ACommandLineCountsOnlyOnceItIsProved) {
  const TdxBoot booted = TDX(boot.line = "quiet agent.debug_console");
  const EventLog log = booted.log();
  Expectations expected = {.cmdline = booted.line};
  EXPECT_EQ(appraised(booted, {}, expected),
            "cmdline:cmdline_unproved cmdline_voids boot_not_pinned");
  EXPECT_EQ(appraised(booted, {&log}, expected), "cmdline:ok cmdline_voids boot_not_pinned");
  expected.cmdline = "quiet";
  EXPECT_EQ(appraised(booted, {&log}, expected), "cmdline:cmdline_mismatch boot_not_pinned");

  // An expectations file cannot call a guest clean by giving another line.
  expected = {};
  expected.expect(booted.guest());
  EXPECT_EQ(appraised(booted, {}, expected), "cmdline:ok cmdline_voids");
  expected.inputs.cmdline = "quiet";
  EXPECT_EQ(appraised(booted, {}, expected), "cmdline:cmdline_mismatch");
}

TEST(Cause, TheRegistersOfTwoGuestsAreNeverMixed) {
  const TdxBoot newer = TDX(boot.kernel[0] ^= 1; boot.initrd[0] ^= 1);
  const auto matches = [&](const TdxBoot& booted) {
    const Json::Object first =
        with_another_guest(expectations_text(to_json(TdxBoot().guest())), newer.guest());
    Expectations expected = parse_expectations(expectations_text(first));
    expect_nearest_guest(booted.registers(), expected);
    return check_registers(booted.registers(), expected).result == Result::kPass;
  };
  EXPECT_TRUE(matches(TdxBoot()));
  EXPECT_TRUE(matches(newer));
  EXPECT_FALSE(matches(TDX(boot.kernel[0] ^= 1)));
  EXPECT_FALSE(matches(TDX(boot.initrd[0] ^= 1)));
  for (const char* file :
       {R"({"measurements": []})", R"({"measurements": [{"shim": "present"}]})",
        R"({"measurements": [{"nonce": "00"}]})", R"({"shim": "present", "measurements": []})",
        R"({"inputs": {"tee": "sgx"}})", R"({"shim": "yes"})"}) {
    EXPECT_CONTAINS(refusal([&] { return parse_expectations(file); }).reason(), "expect_") << file;
  }
}

}  // namespace
}  // namespace verbatim::testing
