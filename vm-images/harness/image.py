"""A small guest in the manner of Kata's, made of this machine's Debian programs."""

import os
import re
import shutil
import subprocess
from enum import Enum
from functools import cache
from pathlib import Path

from .policies import policy
from .project import BUILD, output_of
from .tree import Tree

MODULES = ["virtio_ring", "virtio", "virtio_pci_modern_dev", "virtio_pci_legacy_dev", "virtio_pci",
           "virtio_blk", "virtio_console", "loop"]
DISK_MODULES = ["dm-mod", "dm-bufio", "reed_solomon", "dm-verity", "libcrc32c", "erofs"]

# Does what Kata's kernel has built in, and gives the test a shell. It leaves nothing mounted, so
# that init starts as it would from the kernel. With a root disk, the shell stays in the initrd.
PREINIT = """\
#!/bin/sh
if [ -d /systemd-root ]; then
  mount -t tmpfs -o mode=755 tmpfs /systemd-root
  for name in *; do [ "$name" = systemd-root ] || cp -a "$name" /systemd-root; done
  exec switch_root /systemd-root /preinit
fi
mount -t devtmpfs dev /dev
for module in /modules/*; do insmod "$module"; done
until [ -e /dev/vport0p1 ] && [ -e /dev/vport0p2 ]; do sleep 0.01; done
if [ -e /root-disk ]; then
  mount -t proc proc /proc
  mkdir /disk
  . /root-disk || poweroff -f
fi
exec 3<> /dev/vport0p1
setsid sh -c 'exec sh <&3 >&3 2>&3 3>&-' &
sleep 0.05
exec 3>&-
if [ -e /root-disk ]; then
  cd /disk
  exec unshare -m sh -c 'mount --move . / && exec chroot . /sbin/init'
fi
umount -l /dev
exec /init
"""

SERVICE = """\
[Unit]
DefaultDependencies=no
FailureAction=poweroff-immediate
[Service]
ExecStart={}
StandardOutput=tty
"""

# A STAND-IN for NVIDIA's init, which mounts what the agent needs and then becomes it.
NVRC = """\
#!/bin/sh
mount -t proc proc /proc
mount -t devtmpfs dev /dev
exec /usr/bin/kata-agent
"""


class Init(Enum):
    """The ways in which Kata's images start the agent."""

    AGENT = "the agent as init"
    SYSTEMD = "systemd"
    SYSTEMD_THROUGH_INIT = "systemd through /init"
    NVRC = "a stand-in for NVRC"
    PEER_POD = "a peer pod's unit"

    @property
    def command(self) -> list[str]:
        if self is Init.PEER_POD:
            return ["/usr/local/bin/kata-agent", "--config", "/etc/agent-config.toml"]
        return ["/sbin/init" if self is Init.AGENT else "/usr/bin/kata-agent"]

    @property
    def is_systemd(self) -> bool:
        return self not in (Init.AGENT, Init.NVRC)


def debian_kernel() -> Path:
    """Unpacks Debian's cloud kernel into the build folder, without installing it."""
    folder = BUILD / "kernel"
    if not folder.exists():
        partial = BUILD / "kernel.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        needs = output_of("apt-cache", "depends", "linux-image-cloud-amd64").decode()
        package = re.search(r"Depends: (linux-image-\S+)", needs)
        if not package:
            raise OSError("apt knows no linux-image-cloud-amd64; run `apt-get update`")
        output_of("apt-get", "download", "-qq", package[1], folder=partial)
        output_of("dpkg", "--extract", next(partial.glob("*.deb")), ".", folder=partial)
        partial.rename(folder)
    return folder


@cache
def agent_version(agent: Path) -> str:
    banner = output_of(agent, "--version")
    found = re.match(rb"kata-agent version ([!-~]+)", banner)
    if not found:
        raise OSError(f"{str(agent)!a} is not a kata-agent: it says {banner[:80]!a}")
    return found[1].decode()


def find_program(name: str) -> Path:
    found = shutil.which(name, path=os.defpath + ":/usr/sbin:/sbin:/lib/systemd")
    if found is None:
        raise OSError(f"{name} is not installed")
    return Path(found)


@cache
def _libraries_of(program: Path) -> list[str]:
    needs = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    return re.findall(r"(/\S+) \(0x", needs)


def add_program(tree: Tree, program: Path, path: str, root: str = "", mode: int = 0o755) -> None:
    """With the libraries that it needs."""
    tree.file(root + path, program.read_bytes(), mode)
    for library in _libraries_of(program):
        tree.file(root + library, Path(library).read_bytes(), 0o755)


def add_busybox(tree: Tree, root: str = "") -> None:
    busybox = find_program("busybox")
    for applet in output_of(busybox, "--list").decode().split():
        tree.link(f"{root}/bin/{applet}", "busybox")
    tree.file(f"{root}/bin/busybox", busybox.read_bytes(), 0o755)
    tree.file(f"{root}/etc/passwd",
              "root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/home/user:/bin/sh\n")
    tree.link(f"{root}/var/run", "../run")
    for name in ("dev", "proc", "run", "sys", "tmp", "out"):
        tree.folder(f"{root}/{name}", 0o1777 if name in ("tmp", "out") else 0o755)


def userland(agent: Path, agent_path: str) -> Tree:
    """The agent, its default policy, and a container's root."""
    tree = Tree()
    add_busybox(tree)
    add_busybox(tree, "/container")
    # Unlike busybox, GNU cat keeps the privileges that its file gives it.
    add_program(tree, find_program("cat"), "/setuid/cat", "/container", 0o4755)
    add_program(tree, find_program("cat"), "/capable/cat", "/container")
    tree.file("/container/script-without-interpreter", "env\n", 0o755)
    add_program(tree, agent, agent_path)
    tree.file("/etc/kata-opa/default-policy.rego", policy("image"))
    return tree


def add_systemd(tree: Tree, command: list[str]) -> None:
    add_program(tree, find_program("systemd"), "/usr/lib/systemd/systemd")
    tree.link("/sbin/init", "/usr/lib/systemd/systemd")
    tree.file("/etc/os-release", "ID=verbatim-test\n")
    tree.file("/etc/machine-id", "")
    tree.file("/usr/lib/systemd/system/kata-agent.service", SERVICE.format(" ".join(command)))


def root(agent: Path, init: Init) -> Tree:
    tree = userland(agent, init.command[0])
    tree.link("/init", "/sbin/init")
    if init.is_systemd:
        add_systemd(tree, init.command)
    if init is Init.SYSTEMD_THROUGH_INIT:
        tree.link("/init", "./usr/lib/systemd/systemd")
        tree.link("/sbin/init", "/init")
    if init is Init.NVRC:
        tree.file("/sbin/init", NVRC, 0o755)
    if init is Init.PEER_POD:
        tree.file(init.command[2], 'server_addr = "unix:///run/agent.sock"\nlog_level = "error"\n')
    return tree


def add_preinit(tree: Tree, modules: list[str]) -> None:
    tree.file("/preinit", PREINIT, 0o755)
    for number, name in enumerate(modules):
        tree.file(f"/modules/{number:02}.ko", _module(name))
    for name in ("setcap", "socat"):
        add_program(tree, find_program(name), f"/bin/{name}")


@cache
def _module(name: str) -> bytes:
    return next(debian_kernel().rglob(f"{name}.ko")).read_bytes()
