#include "pss/change/texts.h"
#include "pss/classify/model.h"
#include "pss/manifest_pods.h"
#include "tests/support/expect.h"

namespace verbatim::pss {
namespace {

const Images kImages = {{"numeric", {.user = "1000:1000"}},
                        {"web", {.user = "101", .ports = {80}}},
                        {"empty", {.user = ""}},
                        {"zero", {.user = "0:0"}},
                        {"root", {.user = "root"}},
                        {"named", {.user = "node"}},
                        {"vouched", {.user = "node", .safe_user = 1000}},
                        {"vouched-root", {.user = "", .safe_user = 1000}},
                        {"vouched-unread", {.safe_user = 1000}}};

// `container` and `spec` are members of YAML mappings.
Case case_of(const std::string& container, const std::string& spec = "") {
  const std::string text =
      "kind: Pod\nspec: {containers: [{name: c, " + container + "}], " + spec + "}";
  Case made{{.standard = {Level::kRestricted, 35},
             .pod = without_secrets(pods_in(text).templates.at(0).holder)},
            kImages};
  made.classification = classify(made.record, made.images);
  return made;
}

std::string patch_of(const std::string& container, const std::string& spec = "") {
  return joined(lines_of(case_of(container, spec).classification.patch), "; ");
}

TEST(PssRules, SortsByWhatTheWorkloadNeeds) {
  const struct {
    std::string container, spec;
    std::string_view category, reason;
  } cases[] = {
      {"image: numeric", "", "manifest_fix", "no container needs root"},
      {"image: root", "securityContext: {runAsUser: 7}", "manifest_fix", ""},
      {"image: empty", "", "image_fix", "runs as root"},
      {"image: zero", "", "image_fix", "runs as root"},
      {"image: root, securityContext: {runAsUser: 0}", "", "image_fix", "runs as root"},
      {"image: named", "", "image_fix", "USER \"node\", which is not a number"},
      {"image: root, securityContext: {privileged: true}", "", "needs_privilege", "privileged"},
      {"image: numeric, securityContext: {capabilities: {add: [CAP_SYS_ADMIN]}}", "",
       "needs_privilege", "CAP_SYS_ADMIN"},
      {"image: numeric", "hostPID: true", "needs_privilege", "hostPID"},
      {"image: numeric", "volumes: [{name: v, hostPath: {path: /}}]", "needs_privilege",
       "hostPath"},
      {"image: numeric", "volumes: [{name: v, nfs: {}}]", "unknown", "nfs"},
      {"image: other", "", "unknown", "USER unknown"},
      {"image: numeric", "securityContext: {runAsUser: 0}", "unknown", "asks for UID 0"},
      {"image: numeric, securityContext: {allowPrivilegeEscalation: true}", "", "unknown",
       "allowPrivilegeEscalation"},
      {"image: numeric, securityContext: {capabilities: {add: [SETUID]}}", "", "unknown", "SETUID"},
      {"image: vouched, ports: [{containerPort: 80}]", "", "unknown", "below port 1024"},
      {"image: root", "hostUsers: false", "unknown", "root in its user namespace"},
      {"image: numeric", "os: {name: windows}", "unknown", "Windows"},
  };
  for (const auto& one : cases) {
    const Classification result = case_of(one.container, one.spec).classification;
    EXPECT_EQ(name_of(result.category), one.category) << one.container << one.spec;
    EXPECT_CONTAINS(result.reason, one.reason);
    EXPECT_EQ(result.evidence.empty(), one.category != "unknown") << one.container;
    EXPECT_EQ(result.patch.empty(), one.category != "manifest_fix") << one.container;
  }
}

TEST(PssRules, PatchesOnlyWhatIsMissingInEveryContainer) {
  EXPECT_EQ(patch_of("image: vouched"),
            "c: runAsUser = 1000; c: runAsNonRoot = true; c: allowPrivilegeEscalation = false; "
            "c: capabilities.drop = [\"ALL\"]; c: seccompProfile.type = \"RuntimeDefault\"");
  const std::string pod =
      "securityContext: {runAsNonRoot: true, seccompProfile: {type: Localhost}}";
  EXPECT_EQ(patch_of("securityContext: {allowPrivilegeEscalation: false, capabilities: "
                     "{drop: [all], add: [CAP_NET_BIND_SERVICE]}}",
                     pod),
            R"(c: capabilities.drop = ["ALL"]; c: capabilities.add = ["NET_BIND_SERVICE"])");
  EXPECT_CONTAINS(patch_of("image: web"), R"(capabilities.add = ["NET_BIND_SERVICE"])");
  EXPECT_CONTAINS(patch_of("image: numeric", "initContainers: [{name: i, image: numeric}]"),
                  "i: runAsNonRoot = true");
}

TEST(PssRules, AnInitContainerThatChangesOwnershipGoesToAPerson) {
  for (const std::string init :
       {"image: root, command: [sh, -c, 'true;/bin/chown -R 1 /d']",
        "image: numeric, args: [chmod]", "image: empty, volumeMounts: [{name: d}]",
        "image: vouched-root, volumeMounts: [{name: d}]",
        "image: vouched-unread, volumeMounts: [{name: d}]"}) {
    const Classification result =
        case_of("image: numeric", "initContainers: [{name: i, " + init + "}]").classification;
    EXPECT_EQ(result.category, Category::kUnknown) << init;
    EXPECT_FALSE(is_for_model(result));
    EXPECT_CONTAINS(result.evidence, "fsGroup");
  }
}

TEST(PssRules, AVouchedInitContainerWithoutAVolumeGetsItsUser) {
  EXPECT_CONTAINS(patch_of("image: numeric", "initContainers: [{name: i, image: vouched-unread}]"),
                  "i: runAsUser = 1000");
}

TEST(PssRules, AMeasuredPodWithAnExecGoesToAPerson) {
  const std::string measured =
      "}\nmetadata: {annotations: {io.katacontainers.config.hypervisor.cc_init_data: eA==}";
  for (const std::string handler :
       {"readinessProbe: {exec: {command: [s3cret]}}", "lifecycle: {preStop: {exec: {}}}"}) {
    const Case made = case_of("image: numeric, " + handler, measured);
    EXPECT_EQ(made.classification.category, Category::kUnknown);
    EXPECT_FALSE(is_for_model(made.classification));
    EXPECT_CONTAINS(made.classification.reason, "without no-new-privileges");
    EXPECT_EQ(made.to_json().dump().find("s3cret"), std::string::npos);
    EXPECT_CONTAINS(patch_of("image: numeric, " + handler), "allowPrivilegeEscalation = false");
  }
  EXPECT_CONTAINS(patch_of("image: numeric, readinessProbe: {tcpSocket: {port: 1}}", measured),
                  "allowPrivilegeEscalation = false");
}

std::string setting(const std::string& field, const std::string& value) {
  return R"({"container":"c","field":")" + field + R"(","value":)" + value + "}";
}

const std::string kUsualPatch = setting("allowPrivilegeEscalation", "false") + "," +
                                setting("runAsNonRoot", "true") + "," +
                                setting("capabilities.drop", R"(["ALL"])") + "," +
                                setting("seccompProfile.type", R"("RuntimeDefault")");

Classification answered(const std::string& image, const std::string& confidence,
                        const std::string& patch) {
  const std::string content = R"({"category":"manifest_fix","reason":"r","confidence":)" +
                              confidence + R"(,"patch":[)" + patch + "]}";
  return with_model_answer(
      case_of("image: " + image + ", securityContext: {allowPrivilegeEscalation: true}"),
      R"({"choices":[{"message":{"content":)" + Json(content).dump() + "}}]}");
}

TEST(PssModel, CountsFromConfidence085) {
  const Classification result = answered("numeric", "0.85", kUsualPatch);
  EXPECT_EQ(result.category, Category::kManifestFix);
  EXPECT_TRUE(result.by_model);
  for (const std::string confidence : {"0.849", "85", "\"0.9\"", "-1", R"(0.9,"more":1)"}) {
    const Classification ignored = answered("numeric", confidence, kUsualPatch);
    EXPECT_EQ(ignored.category, Category::kUnknown) << confidence;
    EXPECT_CONTAINS(ignored.model_note, "does not count");
  }
}

TEST(PssPatch, UndoesNothingThatTheManifestChose) {
  const struct {
    std::string spec, context, more;
    std::string_view why;
  } cases[] = {
      {"", "seccompProfile: {type: Localhost, localhostProfile: p}", "", "seccomp profile"},
      {"securityContext: {seccompProfile: {type: Localhost}}", "", "", "seccomp profile"},
      {"", "capabilities: {drop: [ALL]}",
       "," + setting("capabilities.add", R"(["NET_BIND_SERVICE"])"), "regain"},
      {"", "runAsUser: 7", "," + setting("runAsUser", "1000"), "runAsUser would be replaced"},
  };
  for (const auto& one : cases) {
    const Record record =
        case_of("image: numeric, securityContext: {" + one.context + "}", one.spec).record;
    const Json patch = Json::parse("[" + kUsualPatch + one.more + "]");
    EXPECT_CONTAINS(
        objection_to(read_patch(Field(patch)), record.pod, kImages, record.standard).value_or(""),
        one.why);
  }
  const std::string patch =
      patch_of("image: web, securityContext: {capabilities: {drop: [NET_BIND_SERVICE]}}");
  EXPECT_CONTAINS(patch, "capabilities.drop");
  EXPECT_EQ(patch.find("capabilities.add"), patch.npos);
}

TEST(PssModel, ItsPatchIsCheckedLikeAnyOther) {
  const struct {
    std::string image, patch;
    std::string_view note;
  } cases[] = {
      {"other", kUsualPatch, "runAsNonRoot needs a numeric USER"},
      {"other", kUsualPatch + "," + setting("runAsUser", "1000"),
       "nobody has vouched for UID 1000"},
      {"numeric", setting("allowPrivilegeEscalation", "false"), "would still violate"},
      {"numeric", kUsualPatch + "," + setting("runAsGroup", "0"), "may not be set"},
      {"numeric", R"({"container":"x","field":"runAsNonRoot","value":true})", "no container"},
  };
  for (const auto& one : cases) {
    const Classification result = answered(one.image, "1", one.patch);
    EXPECT_EQ(result.category, Category::kUnknown);
    EXPECT_CONTAINS(result.model_note, one.note);
  }
}

}  // namespace
}  // namespace verbatim::pss
