"""60 namespaces with 90 violating workloads, in Git and in a cluster. Run it for the benchmark."""

import statistics
import time

import support
from cluster import TOOLS, Cluster
from support import chart_files, image, namespace_yaml, pss, records, run, workload_yaml

NAMESPACES = [f"team-{number:02}" for number in range(60)]
PLAIN, OVERLAYS, RELEASES = NAMESPACES[:56], NAMESPACES[56:58], NAMESPACES[58:]
HELM = [f"--helm={name}/web=chart,values/{name}.yaml" for name in RELEASES]

# A kind, its replicas, and the pods that it gets without a node.
SHAPES = [("Deployment", 2, 2), ("CronJob", 0, 0), ("StatefulSet", 1, 1), ("Deployment", 0, 0),
          ("Job", 1, 1), ("DaemonSet", 0, 0), ("Pod", 1, 1)]
CHOWN = f"initContainers: [{{name: own, image: '{image('root')}', command: [chown, '1', /d]}}]"
HARD_CASES = 3 * [
    ("image_fix", {"image_name": "root"}),
    ("image_fix", {"image_name": "named"}),
    ("needs_privilege", {"container": "securityContext: {privileged: true}"}),
    ("needs_privilege", {"spec": "volumes: [{name: v, hostPath: {path: /var/log}}]"}),
    ("unknown", {"spec": CHOWN}),
    ("unknown", {"image_name": "unread"}),
]


class Fleet:
    def __init__(self, cluster):
        self.cluster = cluster
        self.categories = {}  # By namespace, kind and name.
        self.pod_count = 0
        files = {f"namespaces/{name}.yaml": namespace_yaml(name) for name in NAMESPACES}
        for number in range(86):
            namespace, name = PLAIN[number % len(PLAIN)], f"app-{number}"
            kind, replicas, pods = SHAPES[number % len(SHAPES)]
            category, details = (HARD_CASES[number] if number < len(HARD_CASES)
                                 else ("manifest_fix", {}))
            files[f"apps/{name}.yaml"] = workload_yaml(
                kind, name, namespace, replicas=replicas, **details)
            self.categories[namespace, kind, name] = category
            self.pod_count += pods
        for name in OVERLAYS + RELEASES:
            self.categories[name, "Deployment", "web"] = "manifest_fix"
            self.pod_count += 1
        self.repository = support.Repository({
            **files, **chart_files("chart"),
            "base/kustomization.yaml": "resources: [web.yaml]\n",
            "base/web.yaml": workload_yaml("Deployment", "web"),
            **{f"{name}/kustomization.yaml": f"namespace: {name}\nresources: [../base]\n"
               for name in OVERLAYS},
            **{f"values/{name}.yaml": f"# For {name}.\n" for name in RELEASES}})

    def apply_namespaces(self):
        self.cluster.kubectl("apply", "--server-side", "-f", self.repository.folder / "namespaces")

    def deploy(self):
        folder = self.repository.folder
        apply = ("apply", "--server-side")
        self.cluster.kubectl(*apply, "-f", folder / "apps")
        for name in OVERLAYS:
            self.cluster.kubectl(*apply, "-k", folder / name)
        for name in RELEASES:
            rendered = run("helm", "template", "web", folder / "chart",
                           "-f", folder / f"values/{name}.yaml").stdout
            self.cluster.kubectl(*apply, "-n", name, "-f", "-", stdin=rendered)
        with self.cluster.controllers():
            support.wait_for("the pods", lambda: len(self.cluster.pods()) == self.pod_count)

    def remove_workloads(self):
        """Without a kubelet no rollout ever ends, so a new version replaces the old outright."""
        for group, resource in [("apis/batch/v1", "cronjobs"), ("apis/batch/v1", "jobs"), *(
                ("apis/apps/v1", name) for name in
                ("deployments", "replicasets", "statefulsets", "daemonsets")), ("api/v1", "pods")]:
            for item in self.cluster.call("GET", f"/{group}/{resource}")["items"]:
                metadata = item["metadata"]
                path = f"/{group}/namespaces/{metadata['namespace']}/{resource}/{metadata['name']}"
                if metadata.get("finalizers"):
                    self.cluster.call("PATCH", path, {"metadata": {"finalizers": None}})
                self.cluster.call("DELETE", path + "?propagationPolicy=Background")


def benchmark():
    with Cluster() as cluster:
        cluster.start()
        fleet = Fleet(cluster)
        fleet.apply_namespaces()
        fleet.deploy()
        seconds = []
        for _ in range(5):
            start = time.monotonic()
            done = pss("inventory", "--kubeconfig", cluster.tool, "--json", code=1)
            seconds.append(time.monotonic() - start)
    print(f"{len(records(done, 'namespace'))} namespaces, {fleet.pod_count} pods, "
          f"{len(records(done, 'workload'))} violating workloads: the inventory takes "
          f"{statistics.median(seconds):.1f} s (median of 5; at most {max(seconds):.1f} s)")


if __name__ == "__main__":
    support.require_tools(*TOOLS)
    benchmark()
