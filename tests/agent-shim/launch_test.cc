#include "agent-shim/agent_version.h"
#include "agent-shim/measured_disk.h"
#include "agent-shim/system.h"
#include "agent-shim/tee.h"
#include "base/digest.h"
#include "initdata/disk_image.h"
#include "initdata/document.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

std::string document(const std::string& algorithm) {
  return "version = '0.1.0'\nalgorithm = '" + algorithm + "'\n[data]\n'policy.rego' = 'x'\n";
}

std::string field(HashAlgorithm algorithm, const std::string& text, size_t size) {
  std::string bytes = digest(algorithm, text);
  bytes.resize(size);
  return bytes;
}

std::string reason_for(const TemporaryFolder& devices, const std::string& launch_field) {
  return refusal<Error>([&] { return shim::find_measured_disk(launch_field, devices.path()); })
      .reason();
}

TEST(MeasuredDisk, TakesEachAlgorithmInEachFieldAndChecksEveryByte) {
  const std::pair<HashAlgorithm, const char*> algorithms[] = {{HashAlgorithm::kSha256, "sha256"},
                                                              {HashAlgorithm::kSha384, "sha384"},
                                                              {HashAlgorithm::kSha512, "sha512"}};
  for (const auto& [algorithm, name] : algorithms) {
    const TemporaryFolder devices;
    devices.write("vda", "another disk");
    devices.write("sdb", initdata::make_disk_image(document(name)));
    for (const size_t size : {32U, 48U}) {
      const std::string right = field(algorithm, document(name), size);
      const auto disk = shim::find_measured_disk(right, devices.path());
      EXPECT_TRUE(disk && disk->document == document(name) && disk->has_policy);
      for (size_t i = 0; i < size; ++i) {
        std::string wrong = right;
        wrong[i] ^= 1;
        EXPECT_EQ(reason_for(devices, wrong), "initdata_mismatch");
      }
    }
  }
}

TEST(MeasuredDisk, NeedsExactlyOneDiskUnlessTheFieldIsZeros) {
  const std::string text = document("sha256");
  const std::string measured = field(HashAlgorithm::kSha256, text, 32);
  const TemporaryFolder devices;
  EXPECT_FALSE(shim::find_measured_disk(std::string(48, '\0'), devices.path()));
  EXPECT_EQ(reason_for(devices, measured), "initdata_missing");
  devices.write("vda", initdata::make_disk_image(text));
  EXPECT_EQ(reason_for(devices, std::string(32, '\0')), "initdata_mismatch");
  devices.write("vdb", initdata::make_disk_image(text));
  EXPECT_EQ(reason_for(devices, measured), "initdata_repeated");
}

TEST(MeasuredDisk, RefusesACutDiskAndUnmeasuredText) {
  const std::string image = initdata::make_disk_image(document("sha256"));
  const std::string measured = field(HashAlgorithm::kSha256, document("sha256"), 32);
  const TemporaryFolder devices;
  for (size_t size = 0; size < image.find_last_not_of('\0'); ++size) {
    devices.write("vda", image.substr(0, size));
    EXPECT_NE(reason_for(devices, measured), "no_error") << size;
  }
  devices.write("vda", initdata::make_disk_image("not TOML"));
  EXPECT_EQ(reason_for(devices, measured), "initdata_mismatch");
}

TEST(MeasuredDisk, TakesNoUnreadableDiskForOneWithoutInitdata) {
  const TemporaryFolder devices;
  shim::create_folders(devices.path("vda"));  // Opens, but cannot be read.
  EXPECT_EQ(reason_for(devices, std::string(32, '\0')), "system_call");
}

TEST(MeasuredDisk, RefusesAStreamThatInflatesPastTheLimit) {
  const std::string text(initdata::kMaxDocumentSize + 1, ' ');
  const TemporaryFolder devices;
  devices.write("vda", initdata::make_disk_image(text));
  EXPECT_EQ(reason_for(devices, field(HashAlgorithm::kSha256, text, 32)), "initdata_unreadable");
}

TEST(MeasuredDisk, FindsThePolicyKeyWhereverTheParserDoes) {
  const std::string start = "version = '0.1.0'\nalgorithm = 'sha256'\n";
  const std::pair<const char*, const char*> places[] = {
      {"[data]\n", "\n"},    {"[data]\r\n \t", ""},
      {"data.", "\n"},       {"\"data\" . ", ""},
      {"data = {", "}"},     {"data = { a = '=', ", " }"},
      {"data = {\n", "\n}"}, {"data = { a = '''\n#''', ", "}"},
      {"[data]\n# ", "\n"},  {"[data]\na = '' # ", ""}};
  for (const auto& [before, after] : places) {
    for (const std::string key : {"\"policy.rego\"", "'policy.rego'", R"("policy\u002Erego")",
                                  R"("\x70olicy.rego")", "'policy.reg'", "policy"}) {
      for (const char* value : {"='x'", " \t= \"kbs:///policy.rego\"", R"(= "\"a\" = 1")"}) {
        const std::string text =
            std::string(start).append(before).append(key).append(value).append(after);
        EXPECT_EQ(shim::may_have_policy(text),
                  initdata::parse_document(text).data.contains("policy.rego"))
            << text;
      }
    }
  }
}

TEST(System, AFileIsAbsentOnlyIfTheKernelSaysSo) {
  const TemporaryFolder folder;
  EXPECT_TRUE(shim::exists(folder.write("file", "")));
  EXPECT_FALSE(shim::exists(folder.path("missing")));
  ASSERT_EQ(symlink("loop", folder.path("loop").c_str()), 0);
  EXPECT_EQ(refusal<Error>([&] { return shim::exists(folder.path("loop")); }).reason(),
            "system_call");
}

// Plain files stand in for the kernel's. The two ioctls can be tested only on hardware.
TEST(Tee, ReadsTdxMeasurementsFromAStandInForSysfs) {
  const TemporaryFolder root;
  const auto read = [&] { return shim::read_launch_field(root.path()); };
  EXPECT_EQ(refusal<Error>(read).reason(), "no_tee");
  const std::string folder = "sys/devices/virtual/misc/tdx_guest/measurements";
  shim::create_folders(root.path(folder));
  root.write(folder + "/mrconfigid", std::string(48, 'm'));
  EXPECT_EQ(read(), std::string(48, 'm'));
  root.write(folder + "/mrconfigid", std::string(47, 'm'));
  EXPECT_EQ(refusal<Error>(read).reason(), "tee");
}

TEST(Tee, ReadsOnlySnpReportsFromAStandInForConfigfs) {
  const TemporaryFolder root;
  const auto read = [&] { return shim::read_launch_field(root.path()); };
  const std::string entry = "sys/kernel/config/tsm/report/verbatim/";
  std::string report(1184, '\0');
  report.replace(0xC0, 32, 32, 'h').at(0) = 3;
  shim::create_file(root.path(entry + "inblob"), "");
  root.write(entry + "outblob", report);
  root.write(entry + "provider", "sev_guest\n");
  EXPECT_EQ(read(), std::string(32, 'h'));
  root.write(entry + "outblob", report.substr(0, 1183));
  EXPECT_EQ(refusal<Error>(read).reason(), "truncated");
  root.write(entry + "provider", "tdx_guest\n");
  EXPECT_EQ(refusal<Error>(read).reason(), "no_tee");
}

TEST(AgentVersion, AcceptsKnownReleasesWithPoliciesAndTheBuildersChoice) {
  const auto reason = [](const std::string& version, const char* accepted = "") {
    const std::string banner = "kata-agent version " + version + R"( (features: ["agent-policy"]))";
    return refusal<Error>([&] { shim::require_known_agent(banner, accepted); }).reason();
  };
  for (const char* version : {"3.19.0", "3.32.0", "4.0.0", "4.1.9"}) {
    EXPECT_EQ(reason(version), "no_error");
  }
  for (const char* version : {"4.2.0", "4.10.0", "5.0.0", "4", "x", ""}) {
    EXPECT_EQ(reason(version), "unknown_agent") << version;
  }
  for (const char* version : {"3.2.0", "3.16.0", "3.18.9"}) {
    EXPECT_EQ(reason(version, version), "old_agent") << version;
  }
  EXPECT_EQ(reason("5.0.0", "5.0.0"), "no_error");
  EXPECT_EQ(reason("5.0.1", "5.0.0"), "unknown_agent");
  EXPECT_EQ(
      refusal<Error>([] { shim::require_known_agent("kata-agent version 4.0.0 ()", ""); }).reason(),
      "agent_without_policy");
}

}  // namespace
}  // namespace verbatim::testing
