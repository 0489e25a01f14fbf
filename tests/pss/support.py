"""What the scripts here share: the programs, a Git repository, images and manifests."""

import atexit
import hashlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("VERBATIM_BIN", SOURCE / "build/bin"))
TOOLS = SOURCE / "build/pss-tools/bin"
SKIPPED = 77

_scratch = tempfile.TemporaryDirectory()
atexit.register(_scratch.cleanup)

# No program sees the user's clusters, registries, proxies or Git settings.
ENVIRONMENT = {
    "PATH": f"{TOOLS}:{os.environ['PATH']}",
    "HOME": _scratch.name,
    "KUBECONFIG": f"{_scratch.name}/none",
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
    **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
}

USERS = {"app": "10001", "root": "", "named": "node"}


def require_tools(*names):
    missing = [name for name in names if not (TOOLS / name).exists()]
    if missing:
        print(f"needs {', '.join(missing)}: run tests/pss/install-tools", file=sys.stderr)
        sys.exit(1 if os.environ.get("CI") else SKIPPED)


def new_folder():
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_for(what, condition):
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        try:
            if condition():
                return
        except OSError:
            pass
        time.sleep(0.2)
    raise TimeoutError(f"waited in vain for {what}")


def run(*words, stdin="", exits=(0,), env=None):
    done = subprocess.run([str(word) for word in words], input=stdin, capture_output=True,
                          text=True, timeout=300, env={**ENVIRONMENT, **(env or {})})
    if done.returncode not in exits:
        raise AssertionError(f"{words}: exit {done.returncode}\n{done.stdout[-3000:]}{done.stderr}")
    return done


def pss(*words, code, **options):
    """Runs `verbatim pss`, which must end with this exit code."""
    return run(BIN / "verbatim", "pss", *words, exits=(code,), **options)


def records(done, of_type):
    return [one for one in map(json.loads, done.stdout.splitlines()) if one["type"] == of_type]


def image(name):
    return f"registry.invalid/{name}:1"


def oci_layout():
    """An image for each of USERS. On arm64, they all run as root."""
    folder = new_folder()
    (folder / "blobs/sha256").mkdir(parents=True)

    def blob(kind, value):
        data = json.dumps(value).encode()
        digest = hashlib.sha256(data).hexdigest()
        (folder / "blobs/sha256" / digest).write_bytes(data)
        return {"mediaType": f"application/vnd.oci.image.{kind}.v1+json",
                "digest": f"sha256:{digest}", "size": len(data)}

    def variant(architecture, user):
        platform = {"os": "linux", "architecture": architecture}
        config = blob("config", {**platform, "rootfs": {"type": "layers", "diff_ids": []},
                                 "config": {"User": user, "ExposedPorts": {"8080/tcp": {}},
                                            "Volumes": {"/data": {}}, "Env": ["KEY=hunter2"]}})
        manifest = blob("manifest", {"schemaVersion": 2, "config": config, "layers": []})
        return {**manifest, "platform": platform}

    def index(manifests):
        return {"schemaVersion": 2, "mediaType": "application/vnd.oci.image.index.v1+json",
                "manifests": manifests}

    entries = [{**blob("index", index([variant("arm64", "0"), variant("amd64", user)])),
                "annotations": {"org.opencontainers.image.ref.name": image(name)}}
               for name, user in USERS.items()]
    (folder / "index.json").write_text(json.dumps(index(entries)))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    return folder


def namespace_yaml(name):
    return f"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {name}  # ours\n"


def workload_yaml(kind, name, namespace="", image_name="app", container="", spec="", replicas=1):
    """`container` and `spec` are one more line in each."""
    pod = (f"spec:\n  {spec}\n" if spec else "spec:\n") + (
        "  restartPolicy: Never\n" if kind in ("Job", "CronJob") else "") + (
        f"  containers:\n    # The one that matters.\n    - name: main\n"
        f"      image: {image(image_name)}  # pinned\n") + (
        f"      {container}\n" if container else "")
    labels = f"metadata:\n  labels: {{app: {name}}}\n"
    template = "template:\n" + textwrap.indent(labels + pod, "  ")
    if kind == "CronJob":
        template = ('schedule: "0 0 29 2 *"\nsuspend: true\njobTemplate:\n  spec:\n'
                    + textwrap.indent(template, "    "))
    elif kind != "Job":
        template = f"selector:\n  matchLabels: {{app: {name}}}\n" + template
    if kind in ("Deployment", "StatefulSet"):
        template = f"replicas: {replicas}\n" + template
    group = {"Pod": "v1", "Job": "batch/v1", "CronJob": "batch/v1"}.get(kind, "apps/v1")
    return (f"apiVersion: {group}\nkind: {kind}\nmetadata:\n  name: {name}\n"
            + (f"  namespace: {namespace}\n" if namespace else "")
            + (pod if kind == "Pod" else "spec:\n" + textwrap.indent(template, "  ")))


def chart_files(folder, context="{{- toYaml .Values.web.containerSecurityContext | nindent 12 }}"):
    return {
        f"{folder}/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        f"{folder}/values.yaml": "podSecurityContext: {}\nweb:\n  containerSecurityContext: {}\n",
        f"{folder}/templates/web.yaml": workload_yaml(
            "Deployment", "web", container=f"securityContext: {context}"),
    }


class Repository:
    def __init__(self, files):
        self.folder = new_folder()
        self.git("init", "--initial-branch=main")
        self.commit(files)

    def git(self, *words):
        return run("git", "-C", self.folder, *words).stdout

    def commit(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "--all")
        self.git("commit", "--message=Change")

    def state(self):
        return self.git("for-each-ref"), self.git("status", "--porcelain")

    def merge(self, results):
        branches = sorted({one["branch"] for one in results if one["branch"]})
        self.git("cherry-pick", *branches)
