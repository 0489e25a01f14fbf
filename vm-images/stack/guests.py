"""Stock guest images around a real agent, and what `verbatim image add` makes of them."""

import gzip
import json
import shutil
from pathlib import Path
from typing import NamedTuple

from harness import image
from harness.disk import Layout, make_disk
from harness.project import output_of
from harness.tree import Tree

ORDINARY_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--reset-env"]
TARGET = "[Unit]\nRequires=kata-agent.service\n"


class Guest(NamedTuple):
    """Each with the lines of configuration.toml that boot it."""

    stock: str
    shimmed: str


def _root(agent: Path, with_systemd: bool) -> Tree:
    tree = Tree()
    image.add_busybox(tree)
    image.add_program(tree, agent, "/usr/bin/kata-agent" if with_systemd else "/sbin/init")
    tree.link("/init", "/sbin/init")
    tree.file("/etc/resolv.conf", "")
    # Under guest pull, the agent takes the pause container from here.
    tree.file("/pause_bundle/rootfs/sleep", image.find_program("busybox").read_bytes(), 0o755)
    tree.file("/pause_bundle/config.json", json.dumps({"ociVersion": "1.0.2", "process": {
        "args": ["/sleep", "86400"], "cwd": "/", "user": {"uid": 65535, "gid": 65535}}}))
    # Init-data has to replace it, or nothing starts.
    tree.file("/etc/kata-opa/default-policy.rego", "package agent_policy\n")
    if with_systemd:
        image.add_systemd(tree, ["/usr/bin/kata-agent"])
        tree.file("/usr/lib/systemd/system/kata-containers.target", TARGET)
    return tree


def make_guest(agent: Path, layout: Layout | None, verbatim: Path, folder: Path) -> Guest:
    """An initrd with the agent as init, or with `layout`, a disk with systemd."""
    folder.mkdir()
    shutil.chown(folder, 65534)
    stock = folder / "stock.img"
    if layout is None:
        stock.write_bytes(gzip.compress(_root(agent, with_systemd=False).cpio(), 1))
        lines, flags = f"initrd = {json.dumps(str(stock))}\n", []
    else:
        (folder / "root").mkdir()
        _root(agent, with_systemd=True).write_to(folder / "root")
        params = make_disk(folder / "root", stock, layout)
        lines = (f'image = {json.dumps(str(stock))}\nrootfs_type = "{layout.file_system}"\n'
                 f'kernel_verity_params = "{params}"\n')
        flags = ["--kernel-verity-params", params]
    printed = output_of(*ORDINARY_USER, verbatim, "image", "add", stock, "-o", "shimmed.img",
                        "--insecure-no-tee", *flags, folder=folder)
    # A confidential guest's disk is on virtio. EROFS goes on NVDIMM, to try the other table.
    bus = "disable_image_nvdimm = true\n" if layout and layout.file_system == "ext4" else ""
    return Guest(lines + bus, printed.decode() + bus)
