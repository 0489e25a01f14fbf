#include <fmt/core.h>

#include "manifest/workload.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using manifest::read_manifest;
using manifest::Workload;

// "Pod/a=x Job/b=-": each workload, with the annotation `k` of its pods.
std::string summary(std::string_view text) {
  std::string result;
  for (const Workload& workload : read_manifest(text).workloads) {
    const manifest::NodePointer value = manifest::find_annotation(*workload.pod, "k");
    result +=
        (result.empty() ? "" : " ") + workload.full_name() + "=" + (value ? value->text : "-");
  }
  return result;
}

const std::string kPod = "kind: Pod\nmetadata:\n  name: a\n  annotations:\n";
const std::string kTemplate = "{metadata: {annotations: {k: pod}}, spec: {containers: []}}";
const std::string kOwnMetadata = "\nmetadata: {name: a, annotations: {k: own}}\n";

TEST(Manifest, OnlyTheAnnotationsOfThePodCount) {
  for (const std::string kind : {"DaemonSet", "Deployment", "Job", "ReplicaSet",
                                 "ReplicationController", "StatefulSet", "Rollout"}) {
    EXPECT_EQ(
        summary(fmt::format("kind: {}{}spec: {{template: {}}}", kind, kOwnMetadata, kTemplate)),
        kind + "/a=pod");
  }
  EXPECT_EQ(summary("kind: PodTemplate" + kOwnMetadata + "template: " + kTemplate),
            "PodTemplate/a=pod");
  EXPECT_EQ(summary("kind: CronJob" + kOwnMetadata +
                    "spec: {jobTemplate: {metadata: {annotations: {k: job}}, spec: {template: " +
                    kTemplate + "}}}"),
            "CronJob/a=pod");
  EXPECT_EQ(summary("kind: Job" + kOwnMetadata + "spec: {template: {}}"), "Job/a=-");
  EXPECT_EQ(summary("kind: Certificate" + kOwnMetadata + "spec: {template: text}"), "");
}

TEST(Manifest, ReadsWhatKubectlReads) {
  const std::pair<std::string, std::string> cases[] = {
      {kPod + "    k: 'x'", "Pod/a=x"},
      {kPod + "    \"\\x6b\": \"x\\\n      y\"", "Pod/a=xy"},
      {kPod + "    k: >-\n      x\n      y", "Pod/a=x y"},
      {kPod + "    k: |\n      x\n", "Pod/a=x\n"},
      {kPod + "    k: ~", "Pod/a=-"},
      {kPod + "    k: 'null'", "Pod/a=null"},
      {kPod + "    k: x\n    other: 1\n    other: 2", "Pod/a=x"},
      {"\xEF\xBB\xBFkind: Pod\r\nmetadata:\r\n  generateName: a-\r\n", "Pod/a-=-"},
      {"---\n---\nkind: Service\n--- # next\n" + kPod + "...\n---\n" + kPod + "    k: x\n---",
       "Pod/a=- Pod/a=x"},
      {"kind: List\nitems: [{kind: PodList, items: [{metadata: {name: a, namespace: n}}]}]",
       "n/Pod/a=-"},
      {kPod + "items: [{kind: Pod, metadata: {name: b}}]", "Pod/b=-"},
      {"{kind: Pod, metadata: {name: a}}", "Pod/a=-"},
      {R"({"kind":"Pod","metadata":{"annotations":{"k":"\ud83d\ude00\/"}}} {"kind":"Pod"})",
       "Pod/=\U0001F600/ Pod/=-"},
      {"{\"kind\": \"Pod\"}\n---\n{\"kind\": \"Pod\"}", "Pod/=- Pod/=-"},
      {kPod + "    !!binary aw==: !!binary |\n      eOKC\n      eQ==", "Pod/a=x\uFFFD\uFFFDy"},
      // Anchors and merge keys.
      {"x: &v y\n" + kPod + "    k: *v", "Pod/a=y"},
      {"x: &v [&v y]\n" + kPod + "    k: *v", "Pod/a=y"},
      {"x: &m {k: y}\n" + kPod + "    <<: *m", "Pod/a=y"},
      {kPod + "    <<: {k: y}\n    k: z", "Pod/a=z"},
      {kPod + "    <<: {k: y}\n    k: null", "Pod/a=-"},
      {kPod + "    <<: [{j: x}, {<<: {k: y}}, {k: z}]", "Pod/a=y"},
      {kPod + "    '<<': {k: y}", "Pod/a=-"},
      {"x: &m <<\n" + kPod + "    *m : {k: y}", "Pod/a=-"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(summary(text), expected) << text;
}

// Each level repeats the one before `width` times.
std::string alias_tower(const std::string& base, int levels, int width) {
  std::string text = "a0: &a0 " + base + "\n";
  for (int level = 1; level <= levels; ++level) {
    text += fmt::format("a{0}: &a{0} [", level);
    for (int i = 0; i < width; ++i) text += fmt::format("*a{},", level - 1);
    text += "]\n";
  }
  return text;
}

TEST(Manifest, RefusalsNameThePlaceAndCause) {
  const struct {
    std::string text, reason, message;
  } cases[] = {
      {kPod + "    k: x\n    'k': y", "duplicate_key", "line 6: \"k\" appears twice"},
      {kPod + "metadata: {}", "duplicate_key", "line 5: \"metadata\""},
      {R"({"kind":"Pod","kind":"Job"})", "duplicate_key", "\"kind\" appears twice"},
      {kPod + "    k: x\n    <<: {k: y}", "ambiguous_merge", "line 6"},
      {kPod + "    <<: {k: x}\n    <<: {k: y}", "ambiguous_merge", "line 6"},
      {kPod + "---#: x\nitems: []", "ambiguous_separator", "line 5"},
      {kPod + "    k: !!binary a", "yaml_binary", "line 5"},
      {kPod + "    k: x\n    !!binary aw==: y", "duplicate_key", "line 6"},
      {"# note\n%TAG ! x\n---\n" + kPod, "yaml_directive", "line 2"},
      {kPod + "    <<: text", "manifest_type", "line 5"},
      {kPod + "    <<: [text]", "manifest_type", "line 5"},
      {kPod + "    k: [x]", "manifest_type", "line 5: \"k\" is a list, but must be a string"},
      {kPod + "    - k", "manifest_type", "\"annotations\" is a list"},
      {kPod + "\tk: x", "not_yaml", "line 5, column 1"},
      {kPod + "\tk: x", "not_yaml", "line 5 is indented with a tab"},
      {"```yaml\n" + kPod, "not_yaml", "line 1 is the fence"},
      {"kind:\u00A0Pod\nspec: {}", "not_yaml", "line 1 has a no-break space"},
      {"{\n  // note\n  \"kind\": \"Pod\"}", "not_yaml", "line 2 is a // comment"},
      {"kind: Pod\n{{- if .Values.a }}\nspec: {}", "not_yaml", "render the file first"},
      {kPod + "    k: \"x", "not_yaml", "quoted scalar from line 5"},
      {kPod + "    k: \x01", "not_yaml", "line 5, column 8"},
      {kPod + "    k: \xE9", "not_utf8", "line 5, column 8"},
      {"{\"kind\":\n\"Pod\"", "json_syntax", "line 2"},
      {"{kind: Pod", "not_yaml", "flow mapping"},
      {"metadata: {}", "not_kubernetes", "no \"kind\""},
      {"kind: List\nitems: [{}]", "not_kubernetes", "line 2"},
      {"- kind: Pod", "not_kubernetes", "line 1"},
      {"kind: " + std::string(2000, 'x'), "manifest_name", "too long"},
      {"a: *b", "unknown_alias", "\"b\""},
      {"a: &b x\nc: &b [*b]", "unknown_alias", "line 2"},
      {"a: &b x\n---\nc: *b", "unknown_alias", "line 3"},
      {std::string(100000, '['), "manifest_too_deep", "127"},
      {alias_tower("x", 200, 1), "manifest_too_deep", "line 128"},
      {alias_tower("x", 9, 10), "manifest_too_large", "aliases expanded"},
      {alias_tower(std::string(100000, 'x'), 4, 10), "manifest_too_large", "line 5"},
  };
  for (const auto& test : cases) {
    const BadInput error = refusal([&] { return summary(test.text); });
    EXPECT_EQ(error.reason(), test.reason) << test.text.substr(0, 200);
    EXPECT_CONTAINS(error.what(), test.message);
  }
}

TEST(Manifest, AWorkloadAnswersToItsNames) {
  const Workload workload{"Deployment", "web", "shop"};
  for (const char* name : {"web", "deployment/web", "shop/web", "shop/Deployment/web"}) {
    EXPECT_TRUE(workload.is_named(name)) << name;
  }
  for (const char* name : {"", "/web", "Web", "Pod/web", "bank/Deployment/web", "shop//web"}) {
    EXPECT_FALSE(workload.is_named(name)) << name;
  }
}

}  // namespace
}  // namespace verbatim::testing
