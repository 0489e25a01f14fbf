"""`pss fix` and the first stages of `pss ramp`, with the real git, kubectl and helm."""

import json
import shlex
import unittest
from pathlib import Path

import support
from support import Repository, chart_files, namespace_yaml, pss, records, run, workload_yaml

CONTEXT = """\
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
  seccompProfile:
    type: RuntimeDefault
"""

# Stands in for gh: it records each call, and knows the pull requests that it was asked to create.
MOCK_GH = """#!/usr/bin/env python3
import json, pathlib, sys
log = pathlib.Path(__file__).with_name("created")
if sys.argv[1:3] == ["pr", "create"]:
    with log.open("a") as file:
        print(json.dumps([sys.argv[3:], sys.stdin.read()]), file=file)
    print("https://forge.invalid/1")
else:
    print(json.dumps([{"url": "https://forge.invalid/1"}] if log.exists() else []))
"""


def indented(text, width):
    return "".join(" " * width + line for line in text.splitlines(True))


def plan_for(*manifests):
    return pss("classify", "-", "--json", "--oci-layout", support.oci_layout(),
               stdin="---\n".join(manifests), code=1).stdout


def fix(repository, plan, *more, code=0, **options):
    return records(pss("fix", "-", "--repo", repository.folder, "--json", *more, stdin=plan,
                       code=code, **options), "fix")


def proposed(repository, result):
    return repository.git("show", f"{result['branch']}:{result['file']}")


WEB = workload_yaml("Deployment", "web", "shop")


class Case(unittest.TestCase):
    def assert_refused(self, files, plan, why, *more):
        repository = Repository(files)
        before = repository.state()
        result = fix(repository, plan, *more, code=1)[0]
        self.assertEqual(result["status"], "refused")
        self.assertIn(why, result["why"])
        self.assertEqual(repository.state(), before)


class Manifests(Case):
    def test_a_fix_is_a_branch_that_keeps_every_other_byte(self):
        rest = "\n# née 😀\n---\n" + namespace_yaml("shop")
        repository = Repository({"a b/web.yaml": WEB + rest, "ci.yaml": "on: push\n"})
        (repository.folder / "a b/web.yaml").write_text("uncommitted")
        plan = plan_for(WEB)
        [result] = fix(repository, plan)
        self.assertEqual(proposed(repository, result), WEB + indented(CONTEXT, 10) + rest)
        self.assertEqual((repository.folder / "a b/web.yaml").read_text(), "uncommitted")
        self.assertEqual(Path(result["text"]).read_text(), result["body"])
        self.assertIn(result["body"], repository.git("log", "-1", "--format=%B", result["branch"]))
        for evidence in (json.loads(plan.splitlines()[0])["run_id"], "runAsNonRoot != true",
                         'USER "10001"'):
            self.assertIn(evidence, result["body"])

    def test_running_it_again_changes_nothing(self):
        repository = Repository({"web.yaml": WEB})
        fresh = repository.state()
        self.assertEqual(fix(repository, plan_for(WEB), "--dry-run")[0]["status"], "would_propose")
        self.assertEqual(repository.state(), fresh)
        first = fix(repository, plan_for(WEB))
        state = repository.state()
        [again] = fix(repository, plan_for(WEB))
        self.assertEqual((again["status"], again["body"]), ("already_proposed", first[0]["body"]))
        self.assertEqual(repository.state(), state)
        repository.merge(first)
        self.assertEqual(fix(repository, plan_for(WEB))[0]["status"], "fixed_in_git")

    def test_what_cannot_be_edited_safely_is_left_with_the_reason(self):
        shared = workload_yaml("Deployment", "web", "shop", container="securityContext: *c",
                               spec="securityContext: &c {runAsGroup: 5}")
        self.assert_refused({"w.yaml": shared}, plan_for(shared), "this is an alias")
        self.assert_refused({"w.yaml": WEB.encode("utf-16")}, plan_for(WEB), "only UTF-8")
        self.assert_refused({"w.yaml": WEB + "{{ end }}\n"}, plan_for(WEB), "could not be read")
        self.assert_refused({"a.yaml": WEB, "b.yaml": WEB}, plan_for(WEB), "choose with --path")

    def test_a_file_that_sops_has_sealed_is_left(self):
        seal = "sops:\n  mac: ENC[AES256_GCM,data:AA==,type:str]\n"
        self.assert_refused({"w.yaml": WEB + seal}, plan_for(WEB), "SOPS")
        self.assert_refused({**chart_files("chart"), "secrets.yaml": seal}, plan_for(WEB), "SOPS",
                            "--helm=shop/web=chart,secrets.yaml")

    def test_each_base_gets_its_own_branch(self):
        repository = Repository({"web.yaml": WEB})
        repository.git("branch", "release")
        repository.commit({"unreleased": ""})
        fix(repository, plan_for(WEB))
        [result] = fix(repository, plan_for(WEB), "--base=release")
        self.assertEqual(repository.git("diff", "--name-only", "release", result["branch"]),
                         "web.yaml\n")

    def test_the_source_is_judged_again(self):
        plan = plan_for(WEB)
        self.assert_refused({"w.yaml": WEB.replace("app:1", "app:2")}, plan, "USER unknown")
        forged = plan.replace('"rules"', '"model"').replace('"runAsNonRoot"', '"privileged"')
        self.assert_refused({"w.yaml": WEB}, forged, "may not be set")

    def test_a_manifest_may_leave_out_its_namespace(self):
        repository = Repository({"w.yaml": workload_yaml("Deployment", "web")})
        self.assertEqual(fix(repository, plan_for(WEB))[0]["status"], "proposed")

    def test_other_categories_become_texts(self):
        plan = plan_for(workload_yaml("Pod", '"@a `b`\\n# c"', image_name="root"),
                        workload_yaml("Pod", "agent", spec="hostPID: true"))
        issue, advice = fix(Repository({"w.yaml": WEB}), plan, code=1)
        self.assertEqual((issue["status"], advice["status"]), ("issue", "isolate"))
        self.assertIn("\n\n    Pod/@a `b`\\n# c\n\n", issue["body"])
        self.assertIn("enforces `privileged`", Path(advice["text"]).read_text())

    def test_it_takes_only_a_plan(self):
        for text in ("", WEB):
            pss("fix", "-", "--repo", Repository({"w.yaml": WEB}).folder, stdin=text, code=2)


class Confidential(Case):
    POD = (support.SOURCE / "examples/pod.yaml").read_text().replace(
        "busybox", support.image("app"))

    def test_stale_initdata_makes_a_draft_with_the_steps(self):
        repository = Repository({"pod.yaml": self.POD})
        origin, mocks = support.new_folder(), support.new_folder()
        run("git", "init", "--bare", origin)
        repository.git("remote", "add", "origin", origin)
        (mocks / "gh").write_text(MOCK_GH)
        (mocks / "gh").chmod(0o755)
        env = {"PATH": f"{mocks}:{support.ENVIRONMENT['PATH']}"}
        for _ in range(2):
            [result] = fix(repository, plan_for(self.POD), "--open", env=env)
        self.assertTrue(result["invalidates_initdata"])
        self.assertEqual(result["url"], "https://forge.invalid/1")
        self.assertIn(result["branch"], run("git", "-C", origin, "branch").stdout)
        [(words, body)] = map(json.loads, (mocks / "created").read_text().splitlines())
        self.assertLessEqual({"--draft", "--base=main", "--head=" + result["branch"]}, set(words))
        self.assertEqual(body, result["body"])
        self.assertIn("genpolicy --silent-unsupported-fields", body)
        self.assertIn("verbatim gate propose GATE_DIR probe initdata.toml", body)
        [digest] = [line for line in body.splitlines() if "verbatim digest" in line]
        run(support.BIN / "verbatim", "digest", "-", *shlex.split(digest)[3:], stdin=self.POD)

    def test_a_branch_from_before_the_pod_had_a_policy_is_not_reused(self):
        repository = Repository({"w.yaml": WEB})
        fix(repository, plan_for(WEB))
        live = WEB.replace("      labels:", "      annotations: "
                           "{io.katacontainers.config.agent.policy: eA==}\n      labels:")
        self.assertIn("genpolicy", fix(repository, plan_for(live))[0]["body"])

    def test_fields_that_no_policy_holds_keep_it_valid(self):
        pod = self.POD + ("      securityContext:\n        allowPrivilegeEscalation: false\n"
                          "        capabilities: {drop: [ALL]}\n")
        [result] = fix(Repository({"pod.yaml": pod}), plan_for(pod))
        self.assertFalse(result["invalidates_initdata"])
        self.assertIn("stays valid", result["body"])


class Kustomize(Case):
    BASE = workload_yaml("Deployment", "web")
    FILES = {"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": BASE,
             **{f"{name}/kustomization.yaml":
                f"namespace: {name}\nnamePrefix: {name}-\nresources: [../base]\n" for name in "ab"}}
    A, B = (workload_yaml("Deployment", f"{name}-web", name) for name in "ab")

    def test_one_edit_of_the_base_fixes_both_overlays(self):
        repository = Repository(self.FILES)
        first, second = fix(repository, plan_for(self.A, self.B))
        self.assertEqual((first["file"], first["branch"]), ("base/web.yaml", second["branch"]))
        self.assertEqual(proposed(repository, first), self.BASE + indented(CONTEXT, 10))

    def test_it_must_not_reach_an_overlay_outside_the_plan(self):
        self.assert_refused(self.FILES, plan_for(self.A), "would also change b/Deployment/b-web",
                            "--path=a")

    def test_it_must_not_reach_an_overlay_through_a_link(self):
        repository = Repository(self.FILES)
        (repository.folder / "b/base").symlink_to("../base")
        repository.commit({"b/kustomization.yaml": "namespace: b\nresources: [base]\n"})
        self.assertIn("symbolic link", fix(repository, plan_for(self.A), code=1)[0]["why"])

    def test_a_base_that_itself_runs_as_root_is_left(self):
        files = {"base/kustomization.yaml": "resources: [web.yaml]\n",
                 "base/web.yaml": workload_yaml("Deployment", "web", image_name="root"),
                 "a/kustomization.yaml": self.FILES["a/kustomization.yaml"]
                 + "images: [{name: registry.invalid/root, newName: registry.invalid/app}]\n"}
        plan = plan_for(self.A, workload_yaml("Deployment", "web", "prod", "root"))
        self.assert_refused(files, plan, "may be applied as prod/Deployment/web")

    def test_an_overlay_that_overrides_it_is_noticed(self):
        base = self.BASE + indented("securityContext: {}\n", 10)
        for field, value, why in [("", {"runAsGroup": 5}, "overrides the edit"),
                                  ("/capabilities", {"drop": []}, "does not get just its patch")]:
            patch = [{"op": "add", "value": value,
                      "path": "/spec/template/spec/containers/0/securityContext" + field}]
            overlay = self.FILES["a/kustomization.yaml"] + "patches: " + json.dumps(
                [{"target": {"kind": "Deployment"}, "patch": json.dumps(patch)}])
            files = {"base/kustomization.yaml": "resources: [web.yaml]", "base/web.yaml": base,
                     "a/kustomization.yaml": overlay}
            self.assert_refused(files, plan_for(self.A), why)

    def test_a_resource_outside_the_repository_is_not_fetched(self):
        self.assert_refused({"kustomization.yaml": "resources: [../elsewhere]\n"}, plan_for(self.A),
                            "is not in the repository")


class Helm(Case):
    def test_the_chart_shows_which_value_to_edit(self):
        repository = Repository({**chart_files("chart"), "prod.yaml": "# Production.\nx: 1\n"})
        [result] = fix(repository, plan_for(WEB), "--helm=shop/web=chart,prod.yaml")
        self.assertEqual(proposed(repository, result), "# Production.\nx: 1\nweb:\n" + indented(
            CONTEXT.replace("securityContext", "containerSecurityContext"), 2))

    def test_a_chart_without_such_a_value_is_left(self):
        self.assert_refused(chart_files("chart", "{}"), plan_for(WEB), "no value of the chart",
                            "--helm=shop/web=chart")

    def test_a_value_that_another_workload_shares_is_left(self):
        files = chart_files("chart")
        files["chart/templates/job.yaml"] = files["chart/templates/web.yaml"].replace(
            "name: web", "name: other").replace("app:1", "root:1")
        self.assert_refused(files, plan_for(WEB), "would also change shop/Deployment/other",
                            "--helm=shop/web=chart")

    def test_a_stock_chart_keeps_its_comments_and_its_test_pod_is_named(self):
        repository = Repository({"README": ""})
        run("helm", "create", repository.folder / "web")
        values = (repository.folder / "web/values.yaml").read_text()
        values = values.replace("repository: nginx", "repository: registry.invalid/app")
        repository.commit({"web/values.yaml": values.replace('tag: ""', 'tag: "1"')})
        [result] = fix(repository, plan_for(WEB), "--helm=shop/web=web")
        removed = [line for line in repository.git("diff", "main", result["branch"]).splitlines()
                   if line.startswith("-") and not line.startswith("---")]
        self.assertEqual(removed, ["-securityContext: {}"])
        self.assertIn("shop/Pod/web-test-connection (for `helm test`)", result["body"])


class Ramp(unittest.TestCase):
    def ramp(self, repository, stage, *more, code=0):
        return records(pss("ramp", stage, "--repo", repository.folder, "--version=v1.34", "--json",
                           *more, code=code), "ramp")

    def test_stages_come_in_order_with_pinned_versions(self):
        repository = Repository({"kustomization.yaml": "resources: [ns.yaml]\n",
                                 "ns.yaml": namespace_yaml("shop")})
        self.assertEqual(self.ramp(repository, "audit", code=1)[0]["status"], "blocked")
        repository.merge(self.ramp(repository, "warn"))
        self.assertEqual(self.ramp(repository, "warn")[0]["status"], "set_in_git")
        repository.merge(self.ramp(repository, "audit"))
        labels = "".join(f"    pod-security.kubernetes.io/{stage}: restricted\n"
                         f"    pod-security.kubernetes.io/{stage}-version: v1.34\n"
                         for stage in ("warn", "audit"))
        self.assertEqual((repository.folder / "ns.yaml").read_text(),
                         namespace_yaml("shop") + "  labels:\n" + labels)
        [weaker] = self.ramp(repository, "warn", "--level=baseline", code=1)
        self.assertIn("stricter or newer", weaker["why"])

    def test_a_label_without_a_pin_is_not_pinned_to_an_old_version(self):
        label = "pod-security.kubernetes.io/warn"
        for more in ("", f", {label}-version: latest"):
            repository = Repository(
                {"ns.yaml": namespace_yaml("shop") + f"  labels: {{{label}: restricted{more}}}\n"})
            self.assertIn("stricter or newer", self.ramp(repository, "warn", code=1)[0]["why"])
            pss("ramp", "warn", "--repo", repository.folder, "--version=v1.37", code=0)

    def test_enforce_needs_a_log_and_an_operator(self):
        repository = Repository({"ns.yaml": namespace_yaml("shop")})
        for words in (["--audit-log=-"], ["--operator=a"], ["--audit-log=-", "--operator=a\nb"]):
            done = pss("ramp", "enforce", "--repo", repository.folder, *words, code=2)
            self.assertIn("--operator", done.stderr)


if __name__ == "__main__":
    support.require_tools("helm", "kubectl")
    unittest.main()
