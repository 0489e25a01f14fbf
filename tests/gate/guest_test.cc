// Guests and waivers in a gate. The guest and its SEV-SNP evidence are SIMULATED.

#include <fmt/core.h>

#include "base/file.h"
#include "base/text.h"
#include "tests/cli/json_lines.h"
#include "tests/gate/world.h"
#include "tests/support/saved.h"

namespace verbatim::testing {
namespace {

class Guests : public GateTest {
 protected:
  void SetUp() override {
    GateTest::SetUp();
    run_program({"python3", source_path("examples/simulated_guest.py"), path("guest")});
    run_verbatim({"image", "add", path("guest/stock-initrd.img"), "-o", path("guest/initrd.img"),
                  "--accept-agent", "4.1.0"});
    run_verbatim(
        {"harden", source_path("examples/web/pod.yaml"), "-o", path("pod.yaml"), "--strict"});
  }

  // Returns what `measure` writes, and makes evidence of just that guest.
  std::string boot(const Words& more = {}, const std::string& manifest = "") const {
    const Json measured =
        json_of(run_verbatim(Words{"measure", "--kata-config", path("guest/configuration.toml"),
                                   "--write-expect", path("expect.json"), "--json"} +
                             more));
    run_program({build_path("bin/verbatim-simulate-snp"),
                 manifest.empty() ? path("pod.yaml") : manifest, path("sim"), "--challenge", "abc",
                 "--measurement", measured.at("measurement").string()});
    return read_file(path("expect.json"));
  }

  Outcome verify(const Words& more = {}) const {
    return run_verbatim(Words{"verify", path("sim/request.json"), "--gate", gate_, "--strict",
                              "--challenge", "abc", "--collateral", path("sim/collateral"),
                              "--insecure-trust-root", path("sim/collateral/ark.pem"), "--json"} +
                        more);
  }

  std::string baseline(const Words& entries) const {
    std::string text;
    for (const std::string& entry : entries)
      text += fmt::format(R"({}{{"reason": "known", {}}})", text.empty() ? "" : ",", entry);
    return write("baseline.json", R"({"format": 1, "waived": [)" + text + "]}");
  }
};

TEST_F(Guests, TheGateAloneDecidesWhetherToReleaseAKey) {
  settle({"web", path("pod.yaml")});
  const std::string guest = boot();
  EXPECT_TRUE(refused(verify(), "measurement_missing", 3));
  const std::string id = approved("kata", guest);
  EXPECT_CONTAINS(review(id), "\n+ kernel_sha256:");
  EXPECT_CONTAINS(run("review", {id}).out, "first guest");
  EXPECT_EQ(verify().exit_code, 3);
  ASSERT_EQ(accept(id), "ACCEPTED");
  EXPECT_EQ(json_of(verify()).at("guests").dump(), R"(["kata"])");
  EXPECT_EQ(exported().size(), 1);
  EXPECT_CONTAINS(run("export", {"--guests"}).out, Json::parse(guest).at("measurement").string());

  const std::string next = boot({"--vcpus", "7"});
  EXPECT_TRUE(refused(verify(), R"("cause":"vcpus")"));
  EXPECT_TRUE(refused(verify({"--expect", path("expect.json")}), "guest_not_approved"));
  EXPECT_TRUE(refused(verify({"--skip", "measurement"}), "cannot be skipped", 2));
  settle({"kata", "-", "--keep-old"}, next);
  EXPECT_EQ(verify().exit_code, 0);
  boot();
  EXPECT_EQ(verify().exit_code, 0);
  settle({"kata", "--retire"});
  EXPECT_TRUE(refused(verify(), "guest_not_approved"));
  settle({"kata", "--revoke"});
  EXPECT_TRUE(refused(verify({"--expect", path("expect.json")}), "guest_not_approved"));
}

TEST_F(Guests, BothTheSignedAndTheRelyingPartysRequirementsHold) {
  settle({"web", path("pod.yaml")});
  const std::string guest = boot();
  const std::string floor = R"({"minimum_tcb": {"snp": 255})";
  accepted("kata", guest);
  EXPECT_EQ(verify({"--expect", write("own.json", R"({"product": "Milan"})")}).exit_code, 0);
  EXPECT_TRUE(refused(verify({"--expect", write("own.json", floor + "}")}),
                      R"("id":"tcb","result":"fail")"));
  EXPECT_TRUE(refused(verify({"--measurement", std::string(96, '0')}), "measurement_mismatch"));
  EXPECT_CONTAINS(review(accepted("kata", floor + ',' + guest.substr(1))),
                  "\n+ minimum_tcb.snp: 255\n");
  EXPECT_TRUE(refused(verify({"--expect", path("expect.json")}), R"("id":"tcb","result":"fail")"));
}

TEST_F(Guests, OnlyTheApproversWaiveAFinding) {
  settle({"web", path("pod.yaml")});
  const std::string guest = boot({"--cmdline", "quiet agent.log=debug"});
  EXPECT_CONTAINS(review(accepted("kata", guest)), "! not fit for a secret: cmdline_weakens");
  const std::string waiver = baseline({R"("id": "cmdline_weakens", "subject": "agent.log=debug")"});
  EXPECT_TRUE(refused(verify(), "finding_stands"));
  EXPECT_TRUE(refused(verify({"--baseline", waiver}), "the approvers waive", 2));
  EXPECT_CONTAINS(review(settle({"kata", "-", "--baseline", waiver}, guest)),
                  "\n+ WAIVED cmdline_weakens for \"agent.log=debug\": \"known\"\n");
  EXPECT_EQ(verify().exit_code, 0);

  // The waiver is that guest's alone, and stays until a baseline without it is accepted.
  accepted("other", boot({"--cmdline", "agent.log=debug"}));
  EXPECT_TRUE(refused(verify(), "finding_stands"));
  EXPECT_TRUE(refused(run("propose", {"kata", "-"}, guest), "no_change"));
  EXPECT_CONTAINS(review(propose_with({"kata", "-", "--baseline", baseline({})}, guest)),
                  "\n- WAIVED cmdline_weakens");
}

TEST_F(Guests, AnotherFileOfTheSameGuestIsPointedOut) {
  const std::string guest = boot();
  accepted("kata", guest);
  const std::string twin =
      propose("twin", R"({"vmpl": 3,)" + replaced(guest, R"("shim": "present",)", "").substr(1));
  EXPECT_CONTAINS(review(twin), "\n+ vmpl: 3\n+   (WEAKER than the default)\n");
  EXPECT_CONTAINS(review(twin), "\n+ shim: NOT STATED\n");
  ASSERT_EQ(approve(twin).exit_code, 0);
  ASSERT_EQ(accept(twin), "ACCEPTED");
  EXPECT_CONTAINS(run("review", {propose_with({"kata", "--revoke"})}).out,
                  "the same STAYS TRUSTED as twin");
}

TEST_F(Guests, AWorkloadsWaiversAreSignedFindingByFinding) {
  const std::string open = path("open.yaml");
  run_verbatim({"harden", source_path("examples/web/pod.yaml"), "-o", open, "--strict", "--allow",
                "shared-rootfs"});
  accepted("kata", boot({}, open));
  settle({"--all", open});
  EXPECT_TRUE(refused(verify(), "image_unchecked"));
  const std::string elsewhere = baseline({R"("id": "image_unchecked", "workload": "Pod/api")"});
  EXPECT_TRUE(
      refused(run("propose", {"--all", open, "--baseline", elsewhere}), "waives nothing here"));
  const std::string id = settle({"--all", open, "--baseline",
                                 baseline({R"("id": "image_unchecked", "workload": "Pod/web")"})});
  EXPECT_CONTAINS(review(id),
                  "\n+ WAIVED image_unchecked for \"web\" \"shared-rootfs\": \"known\"\n");
  EXPECT_FALSE(contains(review(id), "not fit"));
  EXPECT_TRUE(refused(run("propose", {"--all", open, "--keep-old"}), "no_change"));
  const std::string next = review(propose_with({"--all", path("pod.yaml"), "--keep-old"}));
  EXPECT_CONTAINS(next, "! it keeps its own waivers\n");
  EXPECT_CONTAINS(next, "- the host loses, once the old digest ends: image_unchecked");
  EXPECT_EQ(verify().exit_code, 0);

  EXPECT_TRUE(refused(run("propose", {"stock", source_path("examples/web/pod.yaml"), "--baseline",
                                      baseline({R"("id": "container_any")"})}),
                      "container_any cannot be waived", 2));
  edit(kMain, [](gate::Files& files) {
    for (auto& [name, text] : files)
      text = name.size() == 64 ? replaced(text, "\"known\"", "\"other\"") : text;
  });
  EXPECT_TRUE(refused(verify(), "the history does not hold", 2));
}

TEST_F(Guests, AFileThatWouldMisleadTheApproversIsRefused) {
  const std::string guest = boot();
  const std::string tdx = fmt::format(R"({{"measurement": "{}",)", std::string(96, '1'));
  run_verbatim(
      {"measure", "--tee", "tdx", "--cmdline", "quiet", "--write-expect", path("tdx.json")});
  const std::string registers = read_file(path("tdx.json"));
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {replaced(guest, "panic=1", "panic=2"), "do not give its measurement"},
           {tdx + replaced(registers, "quiet", "debug").substr(1), "do not give its rtmr2"},
           {replaced(guest, "\n}", ",\n}"), "not JSON"},
           {registers, "has no \"measurement\""},
           {R"({"nonce": "01",)" + guest.substr(1), "take \"nonce\" out"},
           {R"({"mesurement": "01",)" + guest.substr(1), "unknown key"}}) {
    EXPECT_TRUE(refused(run("propose", {"kata", "-"}, text), cause, 2));
  }
  EXPECT_CONTAINS(review(propose("tdx", tdx + registers.substr(1))),
                  "not fit for a secret: boot_not_pinned");
  EXPECT_CONTAINS(review(propose("bare", tdx + R"("vmpl": 0})")), "NOTHING here shows");
  const std::string id = propose("kata", utf16(replaced(guest, "\n", "\r\n")));
  EXPECT_EQ(accepted("kata", guest), id);
  EXPECT_TRUE(refused(run("propose", {"kata", "-"}, document()), "is the name of a guest"));
}

}  // namespace
}  // namespace verbatim::testing
