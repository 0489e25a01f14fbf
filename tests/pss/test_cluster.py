"""`verbatim pss` against a real API server, under the account of examples/pss-access.yaml.

Only the passing of seven days is simulated: by made-up earlier events in the audit log, and by
moving back the time at which the server says that the labels were set.
"""

import gzip
import json
import re
import unittest
from datetime import datetime, timedelta, timezone

import support
from cluster import ACCOUNT, TOOLS, Cluster
from fleet import HELM, NAMESPACES, Fleet
from support import Repository, pss, records

cluster = Cluster()
LABEL = "pod-security.kubernetes.io/"
SAFE = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"}}


def setUpModule():
    unittest.addModuleCleanup(cluster.close)
    cluster.start()


def pod(name, context=None, **spec):
    container = {"name": "c", "image": support.image("app"), "securityContext": context}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
            "spec": {"containers": [container], **spec}}


def create(namespace, body, query=""):
    return cluster.request("POST", f"/api/v1/namespaces/{namespace}/pods{query}", body)


def inventory(*words, code, kubeconfig=None):
    return pss("inventory", "--json", "--kubeconfig", kubeconfig or cluster.tool, *words, code=code)


def ago(**interval):
    return (datetime.now(timezone.utc) - timedelta(**interval)).strftime("%Y-%m-%dT%H:%M:%SZ")


def event(hours_ago, **fields):
    return {"auditID": "simulated", "requestReceivedTimestamp": ago(hours=hours_ago),
            "requestURI": "/api/v1/namespaces/other/pods", "verb": "create",
            "objectRef": {"resource": "pods", "namespace": "other"},
            "annotations": {LABEL + "enforce-policy": "privileged:latest"}, **fields}


def quiet_hours(first=200, last=0):
    return [event(half / 2) for half in range(2 * first, 2 * last - 1, -1)]


def as_lines(events):
    return "".join(json.dumps(one) + "\n" for one in events)


def backdate_labels(namespace):
    path = f"/api/v1/namespaces/{namespace}"
    managers = cluster.call("GET", path)["metadata"]["managedFields"]
    # The server ignores a change of the times alone.
    cluster.call("PATCH", path, {"metadata": {"managedFields": [
        {**manager, "manager": "simulated", "time": ago(days=12)} for manager in managers]}})


def ramp(repository, stage, *words, code):
    done = pss("ramp", stage, "--json", "--repo", repository.folder, "--kubeconfig", cluster.tool,
               *words, code=code)
    return {one["namespace"]: one for one in records(done, "ramp")}


def identity(record):
    return record["namespace"], record["kind"], record["name"]


class FromInventoryToEnforce(unittest.TestCase):
    def test_the_whole_migration(self):
        self.fleet = Fleet(cluster)
        self.repository = self.fleet.repository
        self.fleet.apply_namespaces()
        self.fleet.deploy()
        first_event = len(cluster.events())
        patched = self.fix(self.classify(self.take_inventory()))
        for stage in ("warn", "audit"):
            self.repository.merge(ramp(self.repository, stage, code=0).values())
        self.fleet.apply_namespaces()
        enforced = self.enforce()
        self.assert_admitted(patched, enforced)
        self.assert_no_real_write(cluster.events()[first_event:])

    def take_inventory(self):
        done = inventory(code=1)
        workloads = [one for one in records(done, "workload") if one["namespace"] in NAMESPACES]
        self.assertCountEqual(map(identity, workloads), self.fleet.categories)
        self.assertEqual(len(workloads), 90)
        statuses = {one["namespace"]: one["status"] for one in records(done, "namespace")}
        self.assertEqual({statuses[name] for name in NAMESPACES}, {"violating"})
        self.assertEqual(statuses["default"], "clean")
        self.assertEqual([member.split("/")[0] for member in workloads[0]["members"]],
                         ["Deployment", "ReplicaSet", "Pod", "Pod"])
        return as_lines(workloads)

    def classify(self, listed):
        done = pss("classify", "-", "--json", "--oci-layout", support.oci_layout(), stdin=listed,
                   code=1)
        self.assertEqual({identity(one): one["category"] for one in records(done, "workload")},
                         self.fleet.categories)
        return done.stdout

    def fix(self, plan):
        words = ("fix", "-", "--json", "--repo", self.repository.folder, *HELM)
        results = records(pss(*words, stdin=plan, code=1), "fix")
        patched = {identity(one) for one in results if one["branch"]}
        self.assertEqual(patched, {key for key, category in self.fleet.categories.items()
                                   if category == "manifest_fix"})
        state = self.repository.state()
        pss(*words, stdin=plan, code=1)
        self.assertEqual(self.repository.state(), state)
        self.repository.merge(results)
        self.fleet.remove_workloads()
        self.fleet.deploy()
        return patched

    def enforce(self):
        unfixed = {key[0] for key, category in self.fleet.categories.items()
                   if category != "manifest_fix"}
        written_to, dry_run_in = NAMESPACES[30:32]
        self.assertEqual(create(dry_run_in, pod("bad"), "?dryRun=All")[0], 201)
        self.assertEqual(create(written_to, pod("bad"))[0], 201)
        cluster.call("DELETE", f"/api/v1/namespaces/{written_to}/pods/bad")
        for name in NAMESPACES:
            backdate_labels(name)
        words = ("enforce", *HELM, "--operator=Test Operator", "--audit-log",
                 cluster.write("real.log", as_lines(cluster.events())))
        early = ramp(self.repository, *words, "-n", dry_run_in, code=3)
        self.assertIn("less than seven days", early[dry_run_in]["why"])

        simulated = cluster.write("simulated.log", as_lines(quiet_hours()))
        results = ramp(self.repository, *words, "--audit-log", simulated, code=1)
        blocked = {name for name, one in results.items() if one["status"] == "blocked"}
        self.assertEqual(blocked, unfixed | {written_to})
        enforced = {name for name, one in results.items() if one["status"] == "proposed"}
        self.assertEqual(enforced, set(NAMESPACES) - blocked)
        self.repository.merge(results.values())
        self.fleet.apply_namespaces()
        metadata = cluster.call("GET", f"/api/v1/namespaces/{dry_run_in}")["metadata"]
        self.assertEqual(metadata["labels"][LABEL + "enforce-version"], "v1.34")
        self.assertEqual(metadata["annotations"]["pod-security-approved-by"], "Test Operator")
        inventory("-n", dry_run_in, code=0)
        return enforced

    def assert_admitted(self, patched, enforced):
        for name in enforced:
            support.wait_for("enforcement", lambda: create(name, pod("x"), "?dryRun=All")[0] == 403)
        for namespace, kind, name in patched:
            group = {"Pod": "api", "Job": "apis/batch", "CronJob": "apis/batch"}.get(
                kind, "apis/apps")
            live = cluster.call("GET", f"/{group}/v1/namespaces/{namespace}/{kind.lower()}s/{name}")
            live = live["spec"].get("jobTemplate", live)
            spec = live["spec"].get("template", live)["spec"]
            # A neighbour may still hold up its own namespace.
            target = namespace if namespace in enforced else min(enforced)
            status, text = create(target, {"metadata": {"name": "x"}, "spec": spec}, "?dryRun=All")
            self.assertEqual(status, 201, text)

    def assert_no_real_write(self, events):
        own = [one for one in events if one["user"].get("username") == ACCOUNT]
        writes = [one for one in own if one["verb"] not in ("get", "list")]
        self.assertGreater(len(writes), 2 * len(NAMESPACES))
        self.assertEqual([one for one in writes if "dryRun=All" not in one["requestURI"]], [])


class Guard(unittest.TestCase):
    def test_the_account_can_make_dry_runs_and_no_write_even_with_a_wider_role(self):
        cluster.add_namespace("guard")
        cluster.kubectl("create", "rolebinding", "wider", "-n", "guard",
                        "--clusterrole=cluster-admin", f"--user={ACCOUNT}")
        create("guard", pod("p", SAFE))
        for method, path, body in [("PATCH", "", {"metadata": {"labels": {"a": "b"}}}),
                                   ("POST", "/pods", pod("q", SAFE)), ("DELETE", "/pods/p", None),
                                   ("PATCH", "/pods/p/status", {"status": {"message": "m"}})]:
            path = "/api/v1/namespaces/guard" + path
            support.wait_for("the role", lambda: cluster.request(
                method, path + "?dryRun=All", body, cluster.tool_token)[0] < 300)
            status, text = cluster.request(method, path, body, cluster.tool_token)
            self.assertEqual(status, 403)
            self.assertIn("may make only dry runs", text)


class Inventory(unittest.TestCase):
    def assert_unknown(self, name, dry_run, *words, code=3, **options):
        done = inventory("-n", name, *words, code=code, **options)
        [result] = records(done, "namespace")
        self.assertEqual((result["status"], result["dry_run"]), ("unknown", dry_run))
        plan = pss("classify", "-", "--json", stdin=done.stdout, code=code)
        [carried] = records(plan, "namespace")
        self.assertEqual(carried["why"], result["why"])
        return result

    def test_an_exempt_or_missing_namespace_is_unknown(self):
        cluster.add_namespace("exempt")
        self.assert_unknown("exempt", "exempt")
        self.assertIn("no such namespace", self.assert_unknown("missing", "failed")["why"])

    def test_an_exempt_runtime_class_is_noticed(self):
        cluster.add_namespace("kata")
        cluster.call("POST", "/apis/node.k8s.io/v1/runtimeclasses",
                     {"metadata": {"name": "exempt"}, "handler": "kata"})
        self.assertEqual(create("kata", pod("p", runtimeClassName="exempt"))[0], 201)
        self.assert_unknown("kata", "disagrees", code=1)

    def test_a_forbidden_listing_is_unknown(self):
        cluster.kubectl("create", "serviceaccount", "narrow", "-n", "verbatim-pss")
        cluster.kubectl("create", "clusterrole", "narrow", "--verb=get,list", "--resource=ns")
        cluster.kubectl("create", "clusterrolebinding", "narrow", "--clusterrole=narrow",
                        "--serviceaccount=verbatim-pss:narrow")
        narrow = cluster.kubeconfig("narrow", cluster.account_token("narrow"))
        result = self.assert_unknown("default", "failed", kubeconfig=narrow)
        self.assertIn("Forbidden", result["why"])

    def test_cut_warnings_are_unknown(self):
        cluster.add_namespace("cut")
        faults = [{"runAsNonRoot": False}, {"allowPrivilegeEscalation": True}, {"runAsUser": 0},
                  {"capabilities": {}}, {"seccompProfile": None}, {"seLinuxOptions": {"user": "u"}}]
        for bits in range(1, 64):
            context = dict(SAFE)
            for index, fault in enumerate(faults):
                context.update(fault if bits >> index & 1 else {})
            self.assertEqual(create("cut", pod(f"pod-{bits}", context))[0], 201)
        self.assertEqual(self.assert_unknown("cut", "cut", code=1)["violating_workloads"], 63)

    def test_a_capped_answer_is_unknown(self):
        cluster.add_namespace("capped")
        for number in range(3001):
            create("capped", pod(f"p{number}", SAFE))
        self.assertEqual(self.assert_unknown("capped", "capped")["pods"], 3001)

    def test_labels_that_silence_the_server_do_not_hide_a_pod(self):
        for name, version in [("same", "v1.34"), ("old", "v1.18"), ("no-twin", "v1.31")]:
            cluster.add_namespace(name)
            create(name, pod("p", {**SAFE, "seccompProfile": None}))
            cluster.call("PATCH", f"/api/v1/namespaces/{name}", {"metadata": {"labels": {
                LABEL + "enforce": "restricted", LABEL + "enforce-version": version}}})
        results = records(inventory("-n", "same", "-n", "old", code=1), "namespace")
        self.assertEqual([one["status"] for one in results], 2 * ["violating"])
        self.assert_unknown("no-twin", "not_evaluated", "--version=v1.31", code=1)
        self.assertIn("the server is v1.34", inventory("--version=v1.35", code=2).stderr)

    def test_owners_are_followed_to_the_top(self):
        cluster.add_namespace("owners")

        def owned_by(kind, metadata):
            return [{"apiVersion": "batch/v1", "kind": kind, "controller": True,
                     "name": metadata["name"], "uid": metadata["uid"]}]

        job = {"template": {"spec": pod("", SAFE, restartPolicy="Never")["spec"]}}
        batch = "/apis/batch/v1/namespaces/owners"
        cron = cluster.call("POST", batch + "/cronjobs", {"metadata": {"name": "cron"}, "spec": {
            "schedule": "@daily", "jobTemplate": {"spec": job}}})["metadata"]
        run = cluster.call("POST", batch + "/jobs", {"spec": job, "metadata": {
            "name": "run", "ownerReferences": owned_by("CronJob", cron)}})["metadata"]
        for name, owner in [("injected", owned_by("Job", run)),
                            ("custom", owned_by("Widget", {"name": "w", "uid": "1"}))]:
            create("owners", {**pod(name), "metadata": {"name": name, "ownerReferences": owner}})
        listed = inventory("-n", "owners", code=1).stdout
        cron, widget = records(pss("classify", "-", "--json", stdin=listed, code=1), "workload")
        self.assertEqual((cron["kind"], cron["members"], cron["needs_person"], widget["kind"]),
                         ("CronJob", ["Pod/injected"], True, "Widget"))


class Guide(unittest.TestCase):
    def test_its_commands_that_need_a_cluster_run(self):
        page = support.SOURCE / "docs/guides/pod-security.md"
        folder = support.new_folder()
        (folder / "examples").symlink_to(support.SOURCE / "examples")
        (folder / "audit.log").write_text(as_lines(quiet_hours()))
        # Stands in for crane, which would ask a registry.
        config = json.dumps({"rootfs": {}, "config": {"User": "7"}})
        (folder / "crane").write_text(f"#!/bin/sh\necho '{config}'\n")
        (folder / "crane").chmod(0o755)
        cluster.add_namespace("shop")
        create("shop", pod("bad"))
        env = {"PATH": f"{folder}:{support.BIN}:{support.ENVIRONMENT['PATH']}", "USER": "operator",
               "KUBECONFIG": str(cluster.tool)}
        support.run("env", "-C", folder, "python3", "-B",
                    support.SOURCE / "tests/install/run_guide.py", page, env=env)
        *_, enforce = [
            support.run("env", "-C", folder, "bash", "-c", command, env=env, exits=(1,))
            for command in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)]
        plan = map(json.loads, (folder / "plan.jsonl").read_text().splitlines())
        self.assertEqual([one["category"] for one in plan if one.get("name") == "bad"
                          and one["namespace"] == "shop"], ["manifest_fix"])
        self.assertIn("shop: blocked: audit at restricted:v1.34 must be merged", enforce.stdout)


class Ramp(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        labels = {LABEL + stage + suffix: value for stage in ("warn", "audit")
                  for suffix, value in [("", "restricted"), ("-version", "v1.34")]}
        spaces = {name: {"apiVersion": "v1", "kind": "Namespace",
                         "metadata": {"name": name, "labels": labels}}
                  for name in ("ready", "new", "unlabelled", "in-git", "unread", "by-hand")}
        for name, body in spaces.items():
            cluster.call("POST", "/api/v1/namespaces",
                         {"metadata": {"name": name}} if name == "unlabelled" else body)
        for name in ("ready", "in-git", "unread"):
            backdate_labels(name)
        cls.repository = Repository({
            **{f"{name}.json": json.dumps(body, indent=2) for name, body in spaces.items()},
            "twice.yaml": support.workload_yaml("Job", "once", "unread") + "kind: Job\n",
            "operated.yaml": "apiVersion: example.org/v1\nkind: Store\nspec: {hostPID: true}\n"
                             "metadata: {name: s, namespace: in-git}\n",
            "job.yaml": support.workload_yaml("CronJob", "monthly", "in-git")})

    def words(self, log, name="ready"):
        path = cluster.folder / "log"
        path.write_bytes(log if isinstance(log, bytes) else log.encode())
        return "enforce", "--dry-run", "--operator=o", "-n", name, "--audit-log", path

    def why(self, events, code, name="ready"):
        return ramp(self.repository, *self.words(as_lines(events), name), code=code)[name]["why"]

    def violation(self, hours_ago, uri="/pods"):
        return event(hours_ago, requestURI=uri,
                     objectRef={"resource": "pods", "namespace": "ready"},
                     annotations={LABEL + "audit-violations": "would violate"})

    def test_the_log_must_cover_the_whole_period(self):
        for events, why in [
                (quiet_hours(167), "less than seven days"),
                (quiet_hours(200, 100) + quiet_hours(98), "no event from"),
                ([event(200)] + quiet_hours(160), "no event from"),
                (quiet_hours(230, 25), "more than a day ago"),
                (quiet_hours(200, -2), "in the future"),
                ([{**one, "annotations": {}} for one in quiet_hours()], "no pod being admitted"),
                ([], "no events")]:
            self.assertIn(why, self.why(events, 3))

    def test_the_labels_must_have_been_live_and_git_must_be_clean(self):
        self.assertIn("known only since", self.why(quiet_hours(), 3, "new"))
        self.assertIn("does not audit", self.why(quiet_hours(), 3, "unlabelled"))
        for workload in ("CronJob/monthly", "Store/s"):
            self.assertIn(workload + " violates in Git", self.why(quiet_hours(), 1, "in-git"))

    def test_a_source_that_cannot_be_read_is_not_clean(self):
        self.assertIn("not checked in Git: twice.yaml", self.why(quiet_hours(), 3, "unread"))

    def test_a_live_label_is_not_relaxed(self):
        support.run("kubectl", "label", "namespace", "by-hand", LABEL + "enforce=restricted",
                    LABEL + "enforce-version=v1.99", "--kubeconfig", cluster.admin)
        self.assertIn("live enforce labels are stricter", self.why(quiet_hours(), 1, "by-hand"))

    def test_only_real_violations_within_the_period_count(self):
        harmless = [self.violation(169), self.violation(1, "/pods?a=b&dryRun=All")]
        self.assertIsNone(self.why(quiet_hours() + harmless, 0))
        disguised = [self.violation(167, "/pods?fieldManager=dryRun=All")]
        self.assertIn("would violate", self.why(quiet_hours() + disguised, 1))

    def test_cloudwatch_exports_are_read_whole(self):
        lines = as_lines(quiet_hours() + [self.violation(5)]).splitlines()
        stamped = [f"2026-01-01T00:00:00.000Z {line}\n".encode() for line in lines]
        messages = [{"timestamp": 1, "message": line} for line in lines]
        for log in (gzip.compress(b"".join(stamped[:9])) + gzip.compress(b"".join(stamped[9:])),
                    json.dumps({"events": messages}, indent=4),
                    json.dumps({"logEvents": messages}),
                    json.dumps([{"@message": json.loads(line)} for line in lines], indent=2)):
            why = ramp(self.repository, *self.words(log), code=1)["ready"]["why"]
            self.assertRegex(why, r"^at \S+, create pods \(generated name\): would violate$")
        for log, message in [(gzip.compress(b"".join(stamped))[:-20], "unexpected end of file"),
                             (lines[0] + "\n" + lines[1][:-5], "line 2"), ("{}", "not an audit")]:
            done = pss("ramp", *self.words(log), "--repo", self.repository.folder, code=2)
            self.assertIn(message, done.stderr)


class Reasons(unittest.TestCase):
    def test_they_are_the_servers_at_every_version(self):
        path = support.SOURCE / "tests/pss/every_violation.yaml"
        pods = json.loads(cluster.kubectl("apply", "--dry-run=client", "-o", "json", "-f", path))
        standards = [(level, f"v1.{minor}") for level in ("baseline", "restricted")
                     for minor in range(35)]
        for index, (level, version) in enumerate(standards):
            cluster.add_namespace(f"reasons-{index}", enforce=level, enforce_version=version)
            done = pss("check", path, "--json", "--level", level, "--version", version, code=1)
            for body, line in zip(pods["items"], done.stdout.splitlines(), strict=True):
                anywhere = {**body, "metadata": {**body["metadata"], "namespace": None}}
                status, text = create(f"reasons-{index}", anywhere, "?dryRun=All")
                self.assertIn(status, (201, 403), text)
                expected = json.loads(text).get("message", "").partition(f'{version}": ')[2]
                self.assertEqual(", ".join(json.loads(line)["reasons"]), expected, version)


if __name__ == "__main__":
    support.require_tools(*TOOLS)
    unittest.main()
