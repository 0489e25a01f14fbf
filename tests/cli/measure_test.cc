#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "tests/cli/json_lines.h"
#include "tests/support/expect.h"
#include "tests/support/measurement_cases.h"
#include "tests/support/simulated_boot.h"

namespace verbatim::testing {
namespace {

Json measured(const Words& arguments) {
  const Outcome outcome = run_verbatim(Words{"measure", "--json"} + arguments);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return json_lines(outcome).at(0);
}

Words snp_files() {
  const MeasurementCase test = measurement_case("snp/whole-files");
  return {"--tee", "snp", "--firmware", test.path("firmware"), "--kernel", test.path("kernel")};
}

TEST(Measure, GivesSevSnpsValuesFromWholeFiles) {
  REQUIRE_SHARED_DATA();
  const MeasurementCase test = measurement_case("snp/whole-files");
  for (const Json& row : test.expected().at("rows").array()) {
    const Words initrd =
        row.at("with_initrd").boolean() ? Words{"--initrd", test.path("initrd")} : Words();
    const Json result = measured(snp_files() + initrd +
                                 Words{"--cmdline", test.inputs().at("cmdline").string(), "--vcpus",
                                       row.at("vcpus").dump(), "--vcpu-type",
                                       row.at("vcpu_type").string(), "--guest-features", "0x1"});
    EXPECT_EQ(result.at("measurement").string(), row.at("measurement").string());
  }
}

TEST(Measure, GivesTdxsRegistersAndSaysWhatItLacks) {
  REQUIRE_SHARED_DATA();
  const MeasurementCase real = measurement_case("tdx/kata-4.4-runtime-rs");
  const MeasurementCase firmware = measurement_case("tdx/mrtd");
  const Words given = {"--tee",      "tdx",
                       "--firmware", firmware.path("firmware"),
                       "--cmdline",  read_file(real.path("cmdline"))};
  const Json result = measured(given);
  EXPECT_EQ(result.at("measurement").string(), firmware.expected().at("mrtd").string());
  EXPECT_EQ(result.at("rtmr2").string(), real.expected().at("rtmr2").string());
  EXPECT_TRUE(result.at("rtmr0").is_null() && result.at("rtmr1").is_null());
  EXPECT_CONTAINS(result.at("lacks").dump(), "RTMR0 needs --host-digests");

  // The digests, and a log that has them, give the same RTMR0.
  const TemporaryFolder folder;
  const std::string any = '"' + std::string(96, 'a') + '"';
  const std::string digests = folder.write(
      "host.json",
      replaced(R"({"acpi_loader": D, "acpi_rsdp": D, "acpi_tables": D, "boot_options": [D]})", "D",
               any));
  const Words whole = given + Words{"--kernel", folder.write("vmlinuz", simulated_kernel("code")),
                                    "--host-digests"};
  const Json first = measured(whole + Words{digests, "--memory", "4096"});
  EXPECT_EQ(first.at("lacks").dump(), "[]");
  std::vector<std::string> events;
  for (const Json& each : first.at("inputs").at("rtmr0_digests").array())
    events.push_back(from_hex(each.string()));
  const std::string log = folder.write("ccel.bin", simulated_log({events}));
  EXPECT_EQ(measured(whole + Words{log}).at("rtmr0").string(), first.at("rtmr0").string());
  EXPECT_CONTAINS(run_verbatim(Words{"measure"} + whole + Words{log, "--memory", "2048"}).err,
                  "did not have 2048 MiB");
  EXPECT_NE(measured(whole + Words{log, "--older", "patched-kernel"}).at("rtmr1").string(),
            first.at("rtmr1").string());
}

TEST(Measure, BadUsageNamesItsCause) {
  REQUIRE_SHARED_DATA();
  const std::pair<Words, const char*> cases[] = {
      {{}, "give --tee"},
      {{"--tee", "snp"}, "give --firmware"},
      {snp_files() + Words{"--vcpus", "0"}, "1 to 4096 vCPUs"},
      {snp_files() + Words{"--vcpus", "2x"}, "--vcpus: \"2x\" is not a whole number"},
      {snp_files() + Words{"--vcpu-type", "host"}, "--vcpu-type: \"host\" is not EPYC"},
      {snp_files() + Words{"--initrd", ""}, "a file name is empty"},
      {snp_files() + Words{"--older", "two-pass"}, "are for TDX"},
      {snp_files() + Words{"--pod", "pod.yaml"}, "need --kata-config"},
      {{"--tee", "tdx", "--kernel", source_path("README.md")}, "README.md: offset 0x0: "}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = run_verbatim(Words{"measure"} + arguments);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_CONTAINS(outcome.err, message);
  }
}

TEST(MeasureKata, PredictsWhatTheRuntimeGaveQemuForEachRealPod) {
  REQUIRE_SHARED_DATA();
  size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(shared_path("stack"))) {
    if (!exists(entry.path() / "kernel-cmdline.txt")) continue;
    SCOPED_TRACE(entry.path());
    const Words given =
        snp_files() + Words{"--initrd",      "/dev/null",
                            "--kata-config", shared_path("stack/configuration.toml"),
                            "--pod",         entry.path() / "pod.yaml"};
    const Json result = measured(given);
    EXPECT_EQ(result.at("cmdline").string(),
              utf8::trim(read_file(entry.path() / "kernel-cmdline.txt")));
    if (exists(entry.path() / "qemu-args.txt")) {
      EXPECT_CONTAINS(read_file(entry.path() / "qemu-args.txt"),
                      "-smp\n" + result.at("inputs").at("vcpus").dump() + ',');
    }
    ++count;
  }
  EXPECT_GE(count, 31U);
}

constexpr std::string_view kGo = R"([hypervisor.qemu]
confidential_guest = true
initrd = "/dev/null"
kernel_params = "cgroup_no_v1=all systemd.unified_cgroup_hierarchy=1"
disable_guest_selinux = true
enable_annotations = ["kernel_params", "^default_v", "firmware"]
default_vcpus = 1
[runtime]
static_sandbox_resource_mgmt = true
)";

constexpr std::string_view kRs = R"([hypervisor.qemu]
confidential_guest = true
image = "/absent"
rootfs_type = "erofs"
vm_rootfs_driver = "virtio-blk-pci"
enable_annotations = ["kernel_params"]
default_vcpus = 3
overhead_vcpus = 0.4
[agent.kata]
launch_process_timeout = 15
[runtime]
hypervisor_name = "qemu"
static_sandbox_resource_mgmt = true
)";

class Node {
 public:
  explicit Node(std::string_view configuration)
      : path_(folder_.write("configuration.toml", configuration)) {
    std::filesystem::create_directory(folder_.path("config.d"));
  }

  void drop_in(const std::string& name, std::string_view text) const {
    folder_.write("config.d/" + name, text);
  }

  Words with_pod(const std::string& annotations, const std::string& spec) const {
    return {"--kata-config", path_, "--pod",
            folder_.write("pod.yaml", "kind: Pod\nmetadata: {name: a, annotations: {" +
                                          annotations + "}}\nspec: {" + spec + "}\n")};
  }

  // The line, or the exit code and the message.
  std::string line(const std::string& annotations = "", const Words& more = {}) const {
    const Outcome outcome =
        run_verbatim(Words{"measure", "--cmdline-only"} + with_pod(annotations, "") + more);
    return outcome.exit_code == 0 ? std::string(utf8::trim(outcome.out))
                                  : std::to_string(outcome.exit_code) + ' ' + outcome.err;
  }

 private:
  TemporaryFolder folder_;
  std::string path_;
};

std::string annotation(const std::string& name, const std::string& value) {
  return "io.katacontainers.config.hypervisor." + name + ": '" + value + "'";
}

TEST(MeasureKata, PredictsAnOlderGoRuntimesLine) {
  REQUIRE_SHARED_DATA();
  const Node node(kGo);
  node.drop_in("10-debug.toml",
               "hypervisor.qemu.enable_debug = true\nagent.kata.enable_debug = true");
  const std::string real = read_file(measurement_case("tdx/kata-go-initrd").path("cmdline"));
  EXPECT_EQ(node.line("", {"--kata-version", "3.31.0"}), real);
  EXPECT_EQ(node.line(), replaced(real, " nr_cpus=1", ""));
  node.drop_in("20-timeout.toml", "agent.kata.launch_process_timeout = 6");
  EXPECT_CONTAINS(node.line("", {"--kata-version", "3.28"}), "is new in Kata 3.29");
}

TEST(MeasureKata, PredictsRuntimeRsLineAndRefusesToGuessALaterOne) {
  REQUIRE_SHARED_DATA();
  const Node node(kRs);
  node.drop_in("50.toml", read_shared("measurement/tdx/kata-4.4-runtime-rs/50-cohere.toml"));
  // That user's 4.4.0 differs from 4.1.0 in just these.
  std::string real = read_shared("measurement/tdx/kata-4.4-runtime-rs/cmdline.txt");
  for (const char* name : {" dm-mod.waitfor=", " agent.image_registry_auth="}) {
    real.erase(real.find(name), real.find(' ', real.find(name) + 1) - real.find(name));
  }
  EXPECT_EQ(node.line(), replaced(real, "PARTUUID=409ea605-0", "/dev/vda"));
  EXPECT_CONTAINS(node.line("", {"--kata-version", "4.4.0"}),
                  "known only for Kata 4.0 to 4.1; give --cmdline");
  node.drop_in("70.toml", read_shared("measurement/tdx/kata-4.4-runtime-rs/70-regauth.toml"));
  EXPECT_TRUE(node.line().starts_with("3 "));
  EXPECT_CONTAINS(node.line(), "agent.kata.image_registry_auth_file");
  EXPECT_EQ(node.line("", {"--cmdline", "given"}), "given");
}

TEST(MeasureKata, EachRuntimeTakesAnAnnotationInItsOwnWay) {
  const std::string changed =
      annotation("kernel_params", "a=1 cgroup_no_v1=none scsi_mod.scan= a=2");
  EXPECT_TRUE(Node(kGo).line(changed).ends_with(
      "selinux=0 systemd.unified_cgroup_hierarchy=1 cgroup_no_v1=none scsi_mod.scan a=2"));
  EXPECT_TRUE(Node(kRs).line(changed).ends_with(
      "timeout=15 a=1 cgroup_no_v1=none scsi_mod.scan a=2 selinux=0 console=hvc0"));
  EXPECT_CONTAINS(Node(kGo).line(annotation("enable_iommu", "true")), "so Kata refuses the pod");
  EXPECT_EQ(Node(kRs).line(annotation("enable_iommu", "true")), Node(kRs).line());
  EXPECT_CONTAINS(Node(kGo).line(annotation("firmware", "/other")), "3 verbatim: ");
}

TEST(MeasureKata, CountsVcpusFromThePodsLimits) {
  REQUIRE_SHARED_DATA();
  const auto limit = [](const std::string& cpu) {
    return "resources: {limits: {cpu: " + cpu + "}}";
  };
  const struct {
    std::string spec;
    const char* go;
    const char* rs;
  } cases[] = {
      {"containers: [{name: a}]", "1", "3"},
      {"containers: [{resources: {limits: {memory: 1Gi}}}]", "1", "1"},
      {"containers: [{" + limit("500m") + "}, {" + limit("0.5") + "}]", "2", "2"},
      {"containers: [{" + limit("1601m") + "}]", "3", "3"},
      {"initContainers: [{" + limit("4") + "}], containers: [{" + limit("1") + "}]", "5", "5"},
      {"initContainers: [{restartPolicy: Always, " + limit("4") + "}], containers: [{" +
           limit("1") + "}]",
       "6", "6"},
      {limit("7") + ", containers: [{" + limit("1") + "}]", "8", "8"}};
  for (const auto& [spec, go, rs] : cases) {
    EXPECT_EQ(measured(snp_files() + Node(kGo).with_pod("", spec)).at("inputs").at("vcpus").dump(),
              go)
        << spec;
    EXPECT_EQ(measured(snp_files() + Node(kRs).with_pod("", spec)).at("inputs").at("vcpus").dump(),
              rs)
        << spec;
  }
}

TEST(MeasureKata, AConfigurationIsReadAsSavedOrRefusedWithTheCause) {
  const std::string clean = Node(kGo).line();
  EXPECT_EQ(Node("\xEF\xBB\xBF" + replaced(kGo, "\n", "\r\n")).line(), clean);
  const std::array<const char*, 3> cases[] = {
      {"default_vcpus = 1", "default_vcpus = \"1\"",
       "hypervisor.qemu.default_vcpus: expected a number"},
      {"= true", "= \"true\"", "expected"},
      {"[runtime]", "[runtime", "line 8"},
      {"qemu", "clh", "3 verbatim: "},
      {"initrd = ", "kernel_verity_params = 'salt=0'\nimage = ",
       "kernel_verity_params: it lacks data_blocks"}};
  for (const auto& [from, to, message] : cases)
    EXPECT_CONTAINS(Node(replaced(kGo, from, to)).line(), message);
}

}  // namespace
}  // namespace verbatim::testing
