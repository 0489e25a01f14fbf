// What real repositories hold: folders, custom resources, and objects that cannot be read.

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/base64.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/json.h"
#include "base/text.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"
#include "tests/support/saved.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kName = "io.katacontainers.config.hypervisor.cc_init_data";

std::string document(std::string_view label) {
  return fmt::format(
      "version = '0.1.0'\nalgorithm = 'sha256'\n[data]\n'policy.rego' = '''\n# {}\n{}'''\n", label,
      read_file(source_path("examples/policy.rego")));
}

std::string value(std::string_view label) {
  return run_verbatim({"initdata", "pack", "-"}, document(label)).out;
}

std::string annotations(std::string_view label) {
  return fmt::format("annotations: {{{}: {}}}", kName, value(label));
}

std::string pod_template(std::string_view label) {
  return "{metadata: {" + annotations(label) + "}, spec: {containers: [{name: c, image: i}]}}";
}

std::string pod(std::string_view name) {
  return fmt::format("---\napiVersion: v1\nkind: Pod\nmetadata: {{name: {}, {}}}\n", name,
                     annotations(name));
}

std::string custom(std::string_view kind, std::string_view rest) {
  return fmt::format("---\napiVersion: example.org/v1\nkind: {}\nmetadata: {{name: x}}\n{}\n", kind,
                     rest);
}

std::string config_map(std::string_view text) {
  return fmt::format("---\nkind: ConfigMap\nmetadata: {{name: cm}}\ndata: {{INITDATA: {}}}\n",
                     text);
}

// "WORKLOAD=DIGEST" for each result, and the same from labels.
Words found(const Outcome& outcome) {
  Words results;
  for (std::string_view rest = outcome.out; !rest.empty();
       rest.remove_prefix(rest.find('\n') + 1)) {
    const Json result = Json::parse(rest.substr(0, rest.find('\n')));
    results.push_back(result.at("workload").string() + "=" + result.at("digest").string());
  }
  return results;
}

std::string is(const std::string& workload, std::string_view label) {
  return workload + "=" + to_hex(digest(HashAlgorithm::kSha256, document(label)));
}

Outcome digest_of(const std::string& manifest, const Words& more = {}) {
  return run_verbatim(Words{"digest", "-", "--json"} + more, manifest);
}

TEST(CustomResources, APolicyIsFoundWhereverItIs) {
  const std::pair<std::string, Words> cases[] = {
      {custom("ScaledJob", "spec: {jobTargetRef: {template: " + pod_template("a") + "}}"),
       {is("ScaledJob/x", "a")}},
      {custom("Job", "spec: {tasks: [{template: " + pod_template("a") +
                         "}, {template: " + pod_template("b") + "}]}"),
       {is("Job/x:spec.tasks.0.template", "a"), is("Job/x:spec.tasks.1.template", "b")}},
      {custom("Set", "spec: {leader: " + pod_template("b") + ", template: " + pod_template("a") +
                         "}\nstatus: {last: " + pod_template("c") + "}"),
       {is("Set/x", "a"), is("Set/x:spec.leader", "b")}},
      {custom("Prometheus", "spec: {podMetadata: {" + annotations("a") + "}}"),
       {is("Prometheus/x", "a")}},
      {"apiVersion: example.org/v1\nkind: Run\nmetadata: {name: x, " + annotations("a") + "}",
       {is("Run/x", "a")}},
      {config_map(value("a")), {is("ConfigMap/cm", "a")}},
  };
  for (const auto& [manifest, expected] : cases) {
    const Outcome outcome = digest_of(pod("p") + "---\n" + manifest);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(found(outcome), Words{is("Pod/p", "p")} + expected);
  }
}

TEST(CustomResources, HardenChangesJustTheValueWhereverItIs) {
  REQUIRE_SHARED_DATA();
  const std::string old_value =
      run_verbatim({"initdata", "pack", shared_path("stack/plain/pod.yaml")}).out;
  const std::string new_value = run_verbatim({"harden", "-", "-o", "-"}, old_value).out;
  ASSERT_TRUE(new_value.starts_with("H4sI") && new_value != old_value);
  for (const std::string& manifest :
       {config_map(old_value),
        custom("Prometheus",
               fmt::format("spec: {{podAnnotations: {{{}: {}}}}}", kName, old_value))}) {
    const Outcome outcome = run_verbatim({"harden", "-", "-o", "-"}, manifest);
    EXPECT_EQ(outcome.out, replaced(manifest, old_value, new_value)) << outcome.err;
  }
}

TEST(CustomResources, WhatIsNotReadIsNamed) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"---\nkind: Service\nmetadata: {name: s, " + annotations("a") + "}\n",
       "Service/s: line 7: this annotation is not read"},
      {custom("App", fmt::format("spec:\n  values: |\n    {}: {}", kName, value("a"))),
       "App/x: line 10: this text names a policy's annotation"},
      {custom("Rule", fmt::format("spec: {{add: {{{}: '{{{{ data }}}}'}}}}", kName)),
       "\"{{ data }}\" is no encoded document"},
      {custom("Kustomization", "configMapGenerator: [{literals: [INITDATA=" + value("a") + "]}]"),
       "INITDATA is read only from a ConfigMap"},
      {config_map("'true'"), "INITDATA is not read"},
      {"---\nkind: Secret\ndata: {INITDATA: " + to_base64(value("a")) + "}\n",
       "INITDATA is read only"},
      {custom("Adaptor", "env: [{name: INITDATA, value: " + value("a") + "}]"),
       "INITDATA is read only"},
      {custom("Spark", fmt::format("conf: {{executor.annotation.{}: {}}}", kName, value("a"))),
       "names a policy's annotation"},
      {custom("App", fmt::format("pairs: [{{name: {}, value: {}}}]", kName, value("a"))),
       "names a policy's annotation"},
      {custom("App",
              "set: [{name: 'podAnnotations." + replaced(std::string(kName), ".", "\\.") + "'}]"),
       "names a policy's annotation"},
      {custom("Worker", "spec: {podSpec: {runtimeClassName: kata}}"),
       "on the pods of \"Worker/x\""},
      {custom("Workflow", "spec: {steps: [{container: {image: i}}]}"),
       "on the pods of \"Workflow/x\""},
      {"---\nkind: Deployment\nmetadata: {name: d}\n", "on the pods of \"Deployment/d\""},
  };
  for (const auto& [manifest, warning] : cases) {
    const Outcome outcome = digest_of(pod("p") + manifest);
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(found(outcome), Words{is("Pod/p", "p")});
    EXPECT_CONTAINS(outcome.err, warning);
  }
}

TEST(CustomResources, APodsOwnDocumentComesBeforeTheDefaultOfPeerPods) {
  const std::string both = config_map(value("default")) + pod("p");
  const Outcome outcome = run_verbatim({"initdata", "extract", "-"}, both);
  EXPECT_EQ(outcome.out, document("p"));
  EXPECT_CONTAINS(outcome.err, "\"ConfigMap/cm\" is left out");
  EXPECT_EQ(run_verbatim({"initdata", "extract", "-", "--workload", "cm"}, both).out,
            document("default"));
}

TEST(OddObjects, AreReportedAndTheRestIsRead) {
  for (const std::string& odd : Words{"---\nmetadata: {}\n", "---\nkind: Job\nspec: [1]\n",
                                      replaced(pod("odd"), "H4sI", "H4s!")}) {
    const TemporaryFolder folder;
    const std::string file = folder.write("odd.yaml", odd + pod("p"));
    for (const Words& command : {Words{"audit", file}, Words{"digest", folder.path()}}) {
      const Outcome outcome = run_verbatim(command + Words{"--json"});
      EXPECT_EQ(outcome.exit_code, 2);
      EXPECT_EQ(found(outcome), Words{is("Pod/p", "p")});
      EXPECT_CONTAINS(outcome.err, "verbatim: " + file + ": ");
    }
  }
}

TEST(OddObjects, AFaultOfSyntaxEndsTheFileAndSaysSo) {
  for (const char* fault : {"kind: [\n", "kind: *nothing\n", "data: !!binary '?'\n"}) {
    const std::string manifest =
        pod("p") + "spec: {containers: [{name: c}]}\n---\n" + fault + pod("q");
    for (const Words& command : {Words{"audit"}, Words{"pss", "check"}, Words{"pss", "classify"}}) {
      const Outcome outcome = run_verbatim(command + Words{"-"}, manifest);
      EXPECT_EQ(outcome.exit_code, 2);
      EXPECT_CONTAINS(outcome.out, "Pod/p");
      EXPECT_CONTAINS(outcome.err, "; nothing after it is read");
    }
  }
}

TEST(OddObjects, HelmsMessagesArePassedOverWithAWarning) {
  for (const std::string lines :
       {"WARNING: the file is readable. Location: a\nWARNING: again: b\n", "Warning: a: b \n  \n",
        "level=WARN msg=\"found a link\"\r\n", "walk.go:75: found symbolic link in path: a\n",
        "Pulled: registry.invalid/a:1\nDigest: sha256:00\n",
        "Saving 1 charts\nDeleting outdated charts\n",
        "2026/01/02 03:04:05 warning: a is a table\n", "Templating release=a, chart=b\n"}) {
    const Outcome outcome = digest_of(lines + pod("p"));
    EXPECT_EQ(found(outcome), Words{is("Pod/p", "p")}) << outcome.err;
    EXPECT_CONTAINS(outcome.err, "Helm's messages");
  }
  EXPECT_CONTAINS(digest_of("WARNING: a: b\n---\nkind: [\n").err, "line 4");
  EXPECT_EQ(digest_of("Error: the chart is broken\n" + pod("p")).exit_code, 2);
  // Here the line is a key of the first object, which is not passed over with it.
  EXPECT_EQ(found(digest_of("WARNING: a\n" + pod("a").substr(4) + pod("p"))).size(), 2);
}

class Folder : public ::testing::Test {
 protected:
  Folder() {
    fs::create_directories(folder.path("jobs/.git"));
    folder.write("web.yaml", pod("web"));
    folder.write("jobs/batch.YML", utf16(pod("batch")));
    folder.write("jobs/.git/old.yaml", pod("old"));
    folder.write("plain.yaml", "kind: Pod\nmetadata: {name: plain}\n");
    folder.write("service.json", R"({"kind": "Service"})");
    folder.write("values.yaml", "datasource: {apiVersion: 1}\n");
    folder.write("README.md", "kind: of a shop");
    fs::create_symlink(".", folder.path("circle"));
    mkfifo(folder.path("pipe.yaml").c_str(), 0600);
  }

  TemporaryFolder folder;
};

TEST_F(Folder, EachManifestIsReadAndTheRestIsNamed) {
  const Outcome outcome = run_verbatim({"digest", folder.path(), "--json"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(found(outcome), (Words{is("Pod/batch", "batch"), is("Pod/web", "web")}));
  EXPECT_CONTAINS(outcome.out, "\"file\":\"" + folder.path("web.yaml"));
  EXPECT_CONTAINS(outcome.err, R"(: "README.md", "circle", "pipe.yaml", "values.yaml")");
  EXPECT_CONTAINS(outcome.err, "no init-data or policy annotation on the pods of \"Pod/plain\"");
}

TEST_F(Folder, AWorkloadIsChosenAcrossItsFiles) {
  folder.write("a.yaml", replaced(pod("other"), "name: other", "name: web, namespace: n"));
  const auto extract = [&](const Words& more) {
    return run_verbatim(Words{"initdata", "extract", folder.path()} + more);
  };
  EXPECT_EQ(extract({"--workload", "Pod/web"}).out, document("web"));
  EXPECT_EQ(extract({"--workload", "n/web"}).out, document("other"));
  EXPECT_CONTAINS(extract({"--workload", "web"}).err, "2 workloads have a document");
  EXPECT_CONTAINS(extract({"--workload", "z"}).err, "no workload is named \"z\"; the folder has");
  EXPECT_EQ(run_verbatim({"diff", folder.path(), folder.path()}).exit_code, 0);
  EXPECT_EQ(run_verbatim({"eval", folder.path(), source_path("examples/requests.jsonl"),
                          "--workload", "batch"})
                .exit_code,
            0);
}

TEST_F(Folder, WhatMayHoldPodsAndCannotBeReadIsAnError) {
  fs::create_directories(folder.path("chart"));
  folder.write("chart/Chart.yaml", "name: c\n");
  folder.write("broken.yaml", "kind: Pod\n\tmetadata: {}\n");
  fs::create_symlink("nowhere", folder.path("gone.yaml"));
  const std::string baseline = folder.path("baseline");
  const Outcome outcome =
      run_verbatim({"audit", folder.path(), "--json", "--write-baseline", baseline});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(found(outcome).size(), 2);
  for (const char* message : {"chart: this is a Helm chart", "broken.yaml: line 2",
                              "gone.yaml: cannot read", "the baseline is not written"}) {
    EXPECT_CONTAINS(outcome.err, message);
  }
  EXPECT_FALSE(fs::exists(baseline));
  EXPECT_EQ(run_verbatim({"audit", folder.path(), "--sarif"}).out, "");
}

TEST_F(Folder, EachFindingOfSarifNamesItsOwnFile) {
  const std::string log = run_verbatim({"audit", folder.path(), "--sarif"}).out;
  EXPECT_CONTAINS(log, "/web.yaml\"");
  EXPECT_CONTAINS(log, "/jobs/batch.YML\"");
}

TEST(EmptyFolder, IsNoSuccess) {
  const TemporaryFolder folder;
  for (const Words& command : {Words{"audit"}, Words{"pss", "check"}, Words{"pss", "classify"}}) {
    const Outcome outcome = run_verbatim(command + Words{folder.path()});
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_CONTAINS(outcome.err, "no Pod and no pod template");
  }
}

TEST(Output, MayHaveTheLongestName) {
  const TemporaryFolder folder;
  const std::string path = folder.path(std::string(255, 'n'));
  EXPECT_EQ(run_verbatim({"initdata", "extract", "-", "-o", path}, pod("p")).exit_code, 0);
  EXPECT_EQ(read_file(path), document("p"));
}

TEST(Output, StandardOutputByItsNameIsAppendedToAndHoldsOnlyTheResult) {
  const TemporaryFolder folder;
  const std::string log = folder.write("log", "earlier\n");
  const std::string source = source_path("examples/pod.yaml");
  run_program({"sh", "-c", R"("$0" harden "$1" -o /dev/stdout >> "$2")", build_path("bin/verbatim"),
               source, log});
  EXPECT_EQ(read_file(log), "earlier\n" + run_verbatim({"harden", source, "-o", "-"}).out);
}

}  // namespace
}  // namespace verbatim::testing
