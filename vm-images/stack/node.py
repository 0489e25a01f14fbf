"""A node: containerd with Kata's runtimes, in namespaces that end with this process."""

import json
import os
import shlex
import signal
import socket
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator

from harness.project import output_of

from .kata import QEMU, Kata
from .registry import HOST
from .vsock import start_with_vsock

SOCKET = "/run/containerd/containerd.sock"
CONFIGURATION = Path("/run/configuration.toml")
MARK = "VERBATIM_STACK_NAMESPACES"
NAMESPACES = ["unshare", "--mount", "--net", "--pid", "--uts", "--ipc", "--fork",
              "--kill-child", "--mount-proc"]

# The runtime wants cgroups and a vsock device. It gets a hierarchy without controllers, which
# changes nothing on this machine, and an empty file.
PRIVATE_FILES = """
ip link set lo up
mount -t tmpfs tmpfs /run
mkdir /run/dev
mount -t tmpfs tmpfs /run/dev
cd /run/dev
mkdir net pts shm
for name in null zero full random urandom tty net/tun; do cp -a /dev/$name $name; done
ln -s /proc/self/fd fd
touch vhost-vsock
mount --rbind /run/dev /dev
mount -t tmpfs tmpfs /dev/shm
umount --recursive /sys
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
mkdir /sys/fs/cgroup/systemd
mount -t cgroup -o none,name=verbatim-stack-test cgroup /sys/fs/cgroup/systemd
mount -t tmpfs tmpfs /var/lib
"""

NETWORK = {"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {
    "type": "host-local", "subnet": "10.244.0.0/24", "dataDir": "/run/cni"}}]}


@contextmanager
def own_namespaces() -> Iterator[None]:
    """Starts this program anew, unless it is already their first process."""
    if os.geteuid() != 0:
        raise OSError("containerd and Kata's runtime need root")
    if MARK not in os.environ or os.getpid() != 1:
        os.execvpe(NAMESPACES[0], [*NAMESPACES, sys.executable, *sys.orig_argv[1:]],
                   {**os.environ, MARK: ""})
    output_of("sh", "-ec", PRIVATE_FILES)
    try:
        yield
    finally:
        # The kernel keeps a hierarchy for as long as it has groups, and a group while it has tasks.
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(-1, signal.SIGKILL)
            while os.wait():
                pass
        for group, _, _ in list(os.walk("/sys/fs/cgroup/systemd", topdown=False))[:-1]:
            os.rmdir(group)


def _keep_syslog(path: Path) -> None:
    """The runtime does not start without it."""
    syslog = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    syslog.bind("/dev/log")

    def keep() -> None:
        with path.open("wb", buffering=0) as file:
            while True:
                file.write(syslog.recv(1 << 20))

    threading.Thread(target=keep, daemon=True).start()


def start_node(kata: Kata, pause_image: str, folder: Path) -> None:
    _keep_syslog(folder / "syslog")
    QEMU.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m stack.qemu "$@"\n')
    QEMU.chmod(0o755)
    (folder / "cni").mkdir()
    (folder / "cni/pods.conflist").write_text(json.dumps(NETWORK))
    cri = 'plugins."io.containerd.grpc.v1.cri"'
    runtimes = "".join(f"""
[{cri}.containerd.runtimes.{name}]
runtime_type = "io.containerd.kata.v2"
runtime_path = {json.dumps(str(path))}
pod_annotations = ["io.katacontainers.*"]
options.ConfigPath = "{CONFIGURATION}"
""" for name, path in kata.runtimes().items())
    (folder / "containerd.toml").write_text(f"""
version = 2
root = "/run/containerd-root"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[{cri}]
sandbox_image = "{pause_image}"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {{ bin_dir = "/usr/lib/cni", conf_dir = {json.dumps(str(folder / "cni"))} }}
[{cri}.registry.mirrors."{HOST}"]
endpoint = ["http://{HOST}"]
[{cri}.containerd]
snapshotter = "native"
default_runtime_name = "Go"
{runtimes}""")
    with (folder / "containerd.log").open("wb") as log:
        start_with_vsock(["containerd", "--config", str(folder / "containerd.toml")], log)
