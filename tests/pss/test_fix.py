"""`pss fix` and the first stages of `pss ramp`, with the real git, kubectl and helm."""

import json
import os
import shlex
import signal
import subprocess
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
    log.with_name("listed").write_text(json.dumps(sys.argv[3:]))
    print(json.dumps([{"url": "https://forge.invalid/1"}] if log.exists() else []))
"""


def with_mock(name, script):
    """The folder of a program that stands in for another, and an environment that finds it."""
    folder = support.new_folder()
    (folder / name).write_text(script)
    (folder / name).chmod(0o755)
    return folder, {"PATH": f"{folder}:{support.ENVIRONMENT['PATH']}"}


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


class Branches(Case):
    ALL = [workload_yaml("Deployment", f"web-{number}", "shop") for number in range(12)]

    def assert_all_pass(self, repository, results):
        repository.merge(results)
        pss("check", repository.folder, code=0)

    def test_a_file_gets_one_branch_and_so_may_the_lot(self):
        files = {"a.yaml": "---\n".join(self.ALL[:11]), "b.yaml": self.ALL[11]}
        for more, count in [((), 2), (("--one-branch",), 1)]:
            repository = Repository(files)
            results = fix(repository, plan_for(*self.ALL), *more)
            self.assertEqual([one["file"] for one in results], ["a.yaml"] * 11 + ["b.yaml"])
            self.assertEqual(len(repository.git("branch", "--list", "pss/*").split()), count)
            self.assert_all_pass(repository, results)

    def test_one_that_is_refused_or_broken_leaves_the_others_their_fix(self):
        shared = workload_yaml("Deployment", "shared", "shop", container="securityContext: *c",
                               spec="securityContext: &c {runAsGroup: 5}")
        odd = "kind: Job\nmetadata: {name: odd}\nspec: {}\n"
        workloads = [*self.ALL[:3], shared, self.ALL[3]]
        repository = Repository({"a.yaml": "---\n".join([odd, *workloads])})
        done = pss("fix", "-", "--repo", repository.folder, "--json", stdin=plan_for(*workloads),
                   code=1)
        results = records(done, "fix")
        self.assertEqual([one["status"] for one in results],
                         ["proposed"] * 3 + ["refused", "proposed"])
        self.assertIn("a.yaml: line 1: this Job has no pod template", done.stderr)
        self.assertEqual(proposed(repository, results[0]).count("RuntimeDefault"), 4)

    def test_a_long_text_is_cut_for_github_and_kept_in_the_commit(self):
        many = [workload_yaml("Pod", f"p{number}") for number in range(100)]
        repository = Repository({"a.yaml": "---\n".join(many)})
        result = fix(repository, plan_for(*many))[0]
        self.assertLess(len(result["body"]), 65536)
        self.assertIn("Pod/p99", repository.git("log", "-1", "--format=%B", result["branch"]))

    def test_a_fix_that_was_reverted_is_proposed_again(self):
        repository = Repository({"web.yaml": WEB})
        branches = set()
        for _ in range(3):
            [result] = fix(repository, plan_for(WEB))
            self.assertEqual(result["status"], "proposed")
            repository.commit({"web.yaml": f"# {len(branches)}\n" + WEB})
            self.assertEqual(fix(repository, plan_for(WEB))[0]["status"], "already_proposed")
            branches.add(result["branch"])
            repository.merge([result])
            repository.git("revert", "--no-edit", "HEAD")
        self.assertEqual(len(branches), 3)

    def test_a_revert_counts_on_a_merged_branch_and_another_removal_does_not(self):
        old = workload_yaml("Deployment", "old", "shop") + indented(CONTEXT, 10)
        repository = Repository({"web.yaml": WEB + "---\n" + old})
        first = fix(repository, plan_for(WEB))
        repository.commit({"web.yaml": WEB + "---\n"})
        self.assertEqual(fix(repository, plan_for(WEB))[0]["status"], "already_proposed")
        repository.git("switch", "--create", "staging")
        repository.commit({"web.yaml": WEB + indented(CONTEXT, 10) + "---\n"})
        repository.git("revert", "--no-edit", "HEAD")
        repository.git("switch", "main")
        repository.git("merge", "--no-ff", "--message=Release", "staging")
        [again] = fix(repository, plan_for(WEB))
        self.assertEqual(again["status"], "proposed")
        self.assertNotEqual(again["branch"], first[0]["branch"])

    def test_a_merged_branch_is_used_up_however_its_change_was_lost(self):
        repository = Repository({"web.yaml": WEB})
        repository.git("merge", fix(repository, plan_for(WEB))[0]["branch"])
        repository.git("rm", "web.yaml")
        repository.commit({})
        repository.commit({"web.yaml": WEB})
        for status in ("proposed", "already_proposed"):
            self.assertEqual(fix(repository, plan_for(WEB))[0]["status"], status)

    def test_a_pull_request_that_was_merged_is_not_offered_as_the_fix(self):
        repository = Repository({"web.yaml": WEB})
        repository.git("remote", "add", "origin", support.new_folder())
        _, env = with_mock("gh", """#!/bin/sh\necho '[{"url": "u", "state": "MERGED"}]'\n""")
        done = pss("fix", "-", "--repo", repository.folder, "--open", stdin=plan_for(WEB), code=3,
                   env=env)
        self.assertIn("pull the base, with its whole history", done.stdout + done.stderr)

    def test_gh_is_told_the_remote_without_its_password(self):
        repository = Repository({"web.yaml": WEB})
        bare = support.new_folder()
        run("git", "init", "--bare", bare)
        repository.git("remote", "add", "fork", "https://me:hunter2@forge.invalid/me/deploy.git")
        repository.git("remote", "set-url", "--push", "fork", bare)
        mocks, env = with_mock("gh", MOCK_GH)
        fix(repository, plan_for(WEB), "--open", "--remote=fork", env=env)
        for log in ("listed", "created"):
            self.assertIn('"--repo=https://forge.invalid/me/deploy.git"', (mocks / log).read_text())

    def test_an_interrupted_run_leaves_no_copy(self):
        repository = Repository({"kustomization.yaml": "resources: [w.yaml]\n", "w.yaml": WEB})
        plan = support.new_folder() / "plan"
        plan.write_text(plan_for(WEB))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            scratch = support.new_folder()
            mocks, env = with_mock("kubectl", '#!/bin/sh\ntouch "$0.runs"; exec sleep 60\n')
            with subprocess.Popen(
                    [support.BIN / "verbatim", "pss", "fix", plan, "--repo", repository.folder],
                    env={**support.ENVIRONMENT, **env, "TMPDIR": scratch}, start_new_session=True,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                support.wait_for("kubectl", (mocks / "kubectl.runs").exists)
                self.assertTrue(list(scratch.glob("*/tree/w.yaml")))
                process.send_signal(number)
                process.wait()
                os.killpg(process.pid, signal.SIGTERM)
            support.wait_for("the copy to go", lambda: not list(scratch.iterdir()))


class Confidential(Case):
    POD = (support.SOURCE / "examples/pod.yaml").read_text().replace(
        "busybox", support.image("app"))

    def test_stale_initdata_makes_a_draft_with_the_steps(self):
        repository = Repository({"pod.yaml": self.POD})
        origin = support.new_folder()
        run("git", "init", "--bare", origin)
        repository.git("remote", "add", "origin", origin)
        mocks, env = with_mock("gh", MOCK_GH)
        for _ in range(2):
            [result] = fix(repository, plan_for(self.POD), "--open", env=env)
        self.assertTrue(result["invalidates_initdata"])
        self.assertEqual(result["url"], "https://forge.invalid/1")
        self.assertIn(result["branch"], run("git", "-C", origin, "branch").stdout)
        [(words, body)] = map(json.loads, (mocks / "created").read_text().splitlines())
        self.assertLessEqual({"--draft", "--base=main", "--head=" + result["branch"]}, set(words))
        self.assertEqual(body, result["body"])
        self.assertIn("will deny every `kubectl exec`", body)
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

    def test_overlays_of_one_base_leave_nothing_to_choose(self):
        component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
        files = {"k/base/kustomization.yaml": "resources: [web.yaml]\n", "k/base/web.yaml": WEB,
                 "k/kustomization.yaml": "resources: [base]\n",
                 "k/tests/t/kustomization.yaml": "resources: [../../base]\n",
                 "k/unused/kustomization.yaml": component + "patches: [{path: p.yaml}]\n"}
        done = pss("fix", "-", "--repo", Repository(files).folder, stdin=plan_for(WEB), code=0)
        self.assertIn("k/base/web.yaml", done.stdout)
        self.assertEqual(done.stderr, "")
        files["release.yaml"] = WEB
        self.assert_refused(files, plan_for(WEB), '"k", "k/tests/t", "release.yaml"; choose')
        for path in ("k", "k/base", "./k/tests/"):
            [result] = fix(Repository(files), plan_for(WEB), "--path", path)
            self.assertEqual(result["file"], "k/base/web.yaml")

    def test_only_the_workload_that_an_overlay_overrides_is_refused(self):
        names = ["web", "web-1", "web-10", "other"]
        workloads = [workload_yaml("Deployment", name) + indented("securityContext: {}\n", 10)
                     for name in names]
        patch = [{"op": "add", "value": {"drop": []},
                  "path": "/spec/template/spec/containers/0/securityContext/capabilities"}]
        repository = Repository({
            **{f"{name}.yaml": text for name, text in zip(names, workloads)},
            "kustomization.yaml": json.dumps({
                "resources": [f"{name}.yaml" for name in names],
                "patches": [{"target": {"name": "web-1"}, "patch": json.dumps(patch)}]})})
        results = fix(repository, plan_for(*workloads), code=1)
        self.assertEqual([one["file"] for one in results],
                         ["web.yaml", None, "web-10.yaml", "other.yaml"])

    def test_a_file_that_it_leaves_out_is_edited_once_it_is_named(self):
        files = {"kustomization.yaml": "resources: [ns.yaml]\n", "ns.yaml": namespace_yaml("shop"),
                 "ops/WEB.YAML": WEB}
        self.assert_refused(files, plan_for(WEB), "leaves out needs --path FILE")
        [result] = fix(Repository(files), plan_for(WEB), "--path=ops/WEB.YAML")
        self.assertEqual(result["status"], "proposed")

    def test_a_resource_with_two_templates_is_found_under_a_new_name(self):
        pod = {"spec": {"containers": [{"name": "main", "image": support.image("app")}]}}
        job = json.dumps({"apiVersion": "example.org/v1", "kind": "Job", "metadata": {"name": "j"},
                          "spec": {"tasks": [{"template": pod}, {"template": pod}]}}, indent=2)
        repository = Repository({"kustomization.yaml": "nameSuffix: -s\nresources: [j.json]\n",
                                 "j.json": job})
        results = fix(repository, plan_for(job.replace('"j"', '"j-s"')))
        self.assertEqual([one["status"] for one in results], ["proposed"] * 2)

    def test_a_container_that_an_overlay_adds_is_left_to_a_person(self):
        side = self.BASE.replace("name: main", "name: side")
        files = {**self.FILES, "a/side.yaml": side, "a/kustomization.yaml":
                 self.FILES["a/kustomization.yaml"] + "patches: [{path: side.yaml}]\n"}
        self.assert_refused(files, plan_for(self.A), "in the overlay or patch that adds it")

    def test_nothing_that_names_a_url_is_run(self):
        url = "http://127.0.0.1:9/p.yaml"
        plugin = f"apiVersion: builtin\nkind: PatchTransformer\npath: {url}\n"
        mocks, env = with_mock("kubectl", '#!/bin/sh\ntouch "$0.ran"\n')
        for field in [{"patches": [{"path": url}]}, {"patchesStrategicMerge": [url]},
                      {"patchesJson6902": [{"path": url.upper()}]}, {"transformers": [url]},
                      {"Generators": [url]}, {"transformers": ["t/p.yaml"]},
                      {"transformers": ["t"]}, {"transformers": [plugin]}, {"crds": [url]},
                      {"configMapGenerator": [{"name": "c", "files": ["k=" + url]}]},
                      {"openapi": {"path": url}}, {"replacements": [{"path": url}]}]:
            repository = Repository({
                "kustomization.yaml": json.dumps({"resources": ["w.yaml"], **field}), "w.yaml": WEB,
                **({"t/p.yaml": plugin, "t/kustomization.yaml": "resources: [p.yaml]\n"}
                   if field.get("transformers") == ["t"] else {"t/p.yaml": plugin})})
            [result] = fix(repository, plan_for(WEB), code=1, env=env)
            self.assertIn('p.yaml" is not in the repository', result["why"].lower(), field)
        self.assertFalse((mocks / "kubectl.ran").exists())
        harmless = {"resources": ["w.yaml"], "commonAnnotations": {"path": url},
                    "configMapGenerator": [{"name": "c", "literals": ["k=" + url]}]}
        fix(Repository({"kustomization.yaml": json.dumps(harmless), "w.yaml": WEB}), plan_for(WEB))

    def test_a_resource_outside_the_repository_is_not_fetched(self):
        self.assert_refused({"kustomization.yaml": "resources: [../elsewhere]\n"}, plan_for(self.A),
                            "is not in the repository")


class Helm(Case):
    def test_the_chart_shows_which_value_to_edit(self):
        repository = Repository({**chart_files("chart"), "prod.yaml": "# Production.\nx: 1\n"})
        [result] = fix(repository, plan_for(WEB), "--helm=shop/web=chart,prod.yaml")
        self.assertEqual(proposed(repository, result), "# Production.\nx: 1\nweb:\n" + indented(
            CONTEXT.replace("securityContext", "containerSecurityContext"), 2))

    def test_a_subcharts_value_is_set_under_its_name_or_alias(self):
        source = Repository(chart_files("web"))
        run("helm", "package", source.folder / "web", "--destination", source.folder)
        archive = {"top/charts/web-1.0.0.tgz": (source.folder / "web-1.0.0.tgz").read_bytes()}
        for files, key in [(chart_files("top/charts/web"), "web"), (archive, "shop")]:
            repository = Repository({
                **files, "top/values.yaml": "# Ours.\n",
                "top/Chart.yaml": "apiVersion: v2\nname: top\nversion: 1.0.0\n"
                f"dependencies: [{{name: web, version: 1.0.0, alias: {key}}}]\n"})
            [result] = fix(repository, plan_for(WEB), "--helm=shop/web=top")
            self.assertEqual(proposed(repository, result), f"# Ours.\n{key}:\n  web:\n" + indented(
                CONTEXT.replace("securityContext", "containerSecurityContext"), 4))

    def test_a_repeated_key_in_another_object_does_not_stop_it(self):
        files = {**chart_files("chart"), "chart/templates/s.yaml":
                 "apiVersion: v1\nkind: Service\nmetadata:\n  name: s\n  labels: {a: b, a: b}\n"}
        [result] = fix(Repository(files), plan_for(WEB), "--helm=shop/web=chart")
        self.assertEqual(result["status"], "proposed")

    def test_what_a_chart_makes_at_random_is_not_blamed_on_the_edit(self):
        files = {**chart_files("chart"), "chart/templates/c.yaml":
                 "kind: ConfigMap\napiVersion: v1\nmetadata: {name: c}\n"
                 "data: {key: k{{ randAlpha 16 }} }\n"}
        [result] = fix(Repository(files), plan_for(WEB), "--helm=shop/web=chart")
        self.assertEqual(result["status"], "proposed")
        files["chart/templates/web.yaml"] += "          workingDir: /{{ randAlpha 16 }}\n"
        self.assert_refused(files, plan_for(WEB), "Deployment/web differs each time",
                            "--helm=shop/web=chart")

    def test_a_chart_needs_no_values_of_its_own(self):
        repository = Repository({
            **chart_files("top/charts/web"), "prod.yaml": "x: 1\n",
            "top/Chart.yaml": "apiVersion: v2\nname: top\nversion: 1.0.0\n"})
        [result] = fix(repository, plan_for(WEB), "--helm=shop/web=top,prod.yaml")
        self.assertEqual((result["status"], result["file"]), ("proposed", "prod.yaml"))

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
