// Each hole is planted in a policy that has none. The audit must name it, with an example that
// replays, and must not have named it before.

#include "base/file.h"
#include "base/text.h"
#include "tests/policy/audited.h"
#include "tests/support/expect.h"
#include "tests/support/stack_pods.h"

namespace verbatim::testing {
namespace {

using policy::audit::Pin;
using policy::audit::Report;
using enum policy::audit::Severity;

struct Hole {
  std::string_view id;
  std::string_view from;
  std::string_view to = "true";
};

void expect_found(const std::string& tight, std::span<const Hole> holes) {
  const Report before = audited(tight);
  for (const auto& [id, from, to] : holes) {
    SCOPED_TRACE(std::string(id) + ", for " + std::string(from));
    const std::string text = replaced(tight, from, to);
    ASSERT_NE(text, tight);
    EXPECT_FALSE(has(before, id));
    const Report after = audited(text);
    const auto finding =
        std::ranges::find(after.findings, id, [](const auto& each) { return each.kind->id; });
    if (finding == after.findings.end()) {
      ADD_FAILURE() << "found only " << ::testing::PrintToString(ids_from(kMedium, after));
      continue;
    }
    // The hole is what lets the example through.
    policy::Agent agent{rego::Policy(tight)};
    EXPECT_FALSE(std::ranges::all_of(
        finding->example, [&](const auto& request) { return agent.decide(request).allowed; }));
  }
}

std::string one_service() { return read_file(source_path("tests/policy/one-service.rego")); }

TEST(PlantedHole, APolicyWithoutOneGetsNoFalseAlarm) {
  const Report report = audited(one_service());
  EXPECT_EQ(ids_from(kMedium, report), Ids{"rules_unknown"});
  ASSERT_EQ(report.containers.size(), 1U);
  const auto& parts = report.containers[0].parts;
  EXPECT_CONTAINS(parts.at(0).text, "registry.example/web@sha256:5ca1ab1e");
  EXPECT_EQ(parts.at(1).value.dump(), R"(["/web","--port=80"])");
  // To have found no hole is no proof, under rules that are not known.
  for (const auto& part : parts) EXPECT_EQ(part.pin, Pin::kUnknown) << part.name;
}

TEST(PlantedHole, InAContainerOfAPolicyByHand) {
  constexpr Hole kHoles[] = {
      {"image_unchecked", "input.storages[0].source == image"},
      {"root_replaceable", R"(input.storages[0].driver == "image_guest_pull"
	input.storages[0].source == image)",
       R"(input.storages[0].source in [image, "09"])"},
      {"pull_mount_point", "input.storages[0].mount_point == input.OCI.Root.Path"},
      {"storage_unchecked", "count(input.storages) == 1"},
      {"device_unchecked", "input.devices == []"},
      {"device_unchecked", "input.OCI.Linux.Devices == []"},
      {"hooks_allowed", "input.OCI.Hooks == null"},
      {"mount_unchecked", "input.OCI.Mounts == []"},
      {"command_unchecked", R"(Args == ["/web", "--port=80"])", R"(Args[0] == "/web")"},
      {"env_dangerous_name", R"(input.OCI.Process.Env == ["PATH=/usr/bin:/bin"])"},
      {"user_root_allowed", "input.OCI.Process.User.UID == 1000"},
      {"user_unchecked", "input.OCI.Process.User.GID == 1000"},
      {"capabilities_unchecked", "input.OCI.Process.Capabilities.Bounding == []"},
      {"capabilities_unchecked", "input.OCI.Process.Capabilities.Bounding == []",
       R"(not "CAP_SYS_ADMIN" in input.OCI.Process.Capabilities.Bounding)"},
      {"container_any",
       "image := ", "CreateContainerRequest if input.OCI.Process.Cwd == \"/srv\"\nimage := "}};
  expect_found(one_service(), kHoles);
}

TEST(PlantedHole, InThePodOfAPolicyByHand) {
  constexpr Hole kHoles[] = {
      {"copy_file_anywhere", "[a-z0-9-]+$`, input.path", "`, input.path"},
      {"copy_file_symlink", R"(input.file_type == "Regular")"},
      {"sandbox_unchecked", R"(input.guest_hook_path == "")"},
      {"sandbox_unchecked", "input.kernel_modules == []"},
      {"sandbox_unchecked", "input.storages == []"},
      {"network_unchecked", R"(input.interface.name == "eth0")"},
      {"network_unchecked", R"(route.source != "127.0.0.1")"},
      {"swap_allowed", "AddSwapRequest := false", "AddSwapRequest := true"},
      {"stream_read", "ReadStreamRequest := false", "ReadStreamRequest := true"},
      {"stream_write", "WriteStreamRequest := false", "WriteStreamRequest := true"},
      {"policy_replaceable", "SetPolicyRequest := false", "SetPolicyRequest := true"},
      {"exec_any", "image := ", "ExecProcessRequest if input.process.Args[0] != \"sh\"\nimage := "},
      {"exec_command",
       "image := ", "ExecProcessRequest if input.process.Args == [\"/ready\", \"-q\"]\nimage := "},
      {"exec_pattern", "image := ",
       "ExecProcessRequest if regex.match(\"^cat \", concat(\" \", input.process.Args))\nimage "
       ":= "}};
  expect_found(one_service(), kHoles);
}

TEST(PlantedHole, InKatasOwnRules) {
  REQUIRE_SHARED_DATA();
  constexpr Hole kHoles[] = {
      {"capabilities_unchecked", "allow_caps(p_process.Capabilities, i_process.Capabilities)"},
      {"hooks_allowed", "is_null(i_oci.Hooks)"},
      {"sandbox_unchecked", "count(input.kernel_modules) == 0"},
      {"command_unchecked", "  allow_args(p_process, i_process, s_name)"},
      {"user_root_allowed", "p_user.UID == i_user.UID"},
      {"isolation_unchecked", "p_process.NoNewPrivileges == i_process.NoNewPrivileges"}};
  expect_found(StackPod{"restricted"}.policy(), kHoles);
}

TEST(PlantedHole, APolicyThatStartsNoPodSaysSo) {
  const auto detail_of = [](const std::string& text, std::string_view id) {
    for (const auto& finding : audited(text).findings) {
      if (finding.kind->id == id) return finding.detail;
    }
    return std::string("none");
  };
  const std::string text = one_service();
  EXPECT_EQ(detail_of(text, "pod_cannot_start"), "none");
  EXPECT_EQ(detail_of(replaced(text, "default WaitProcessRequest := true", ""), "pod_cannot_start"),
            "no rule allows WaitProcessRequest");
  EXPECT_EQ(
      detail_of(replaced(text, "StartContainerRequest := true", "StartContainerRequest := false"),
                "pod_cannot_start"),
      "no rule allows StartContainerRequest");
  EXPECT_EQ(detail_of("package agent_policy\nCopyFileRequest { false }\n", "policy_rego_v0"),
            "it parses only as Rego v0");
}

TEST(PlantedHole, AListOfImagesGivesAContainerForEach) {
  const Report report = audited(R"(package agent_policy
images := {"pause", "quay.example/a:1", "quay.example/b@sha256:00"}
CreateContainerRequest if {
	some storage in input.storages
	storage.source in images
})");
  std::set<std::string> names;
  for (const auto& container : report.containers) names.insert(container.name);
  EXPECT_EQ(names,
            (std::set<std::string>{"(pause)", "quay.example/a:1", "quay.example/b@sha256:00"}));
  EXPECT_TRUE(has(report, "command_unchecked") && has(report, "image_by_tag"));
  EXPECT_FALSE(has(report, "container_any"));
}

}  // namespace
}  // namespace verbatim::testing
