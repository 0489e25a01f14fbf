"""What a test guest is made of, and the making of it."""

import gzip
import json
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from . import image, policies
from .disk import Layout, make_disk, verity_table
from .image import Init
from .overlay import as_initrd, as_tarball, make_overlay
from .project import SIMULATED_TEE_SHIM, VERBATIM, output_of
from .tree import Tree

Files = dict[str, str | bytes]


class Added(Enum):
    """How the shim gets into the image. The first two give the same bytes."""

    AFTER_TRIAL = auto()
    WITHOUT_TRIAL = auto()
    OVERLAY = auto()


class Media(NamedTuple):
    initrd: Path
    root_disk: Path | None = None


def _put(tree: Tree, files: Files) -> Tree:
    for path, content in files.items():
        tree.file(path, content, 0o755)
    return tree


@dataclass
class Setup:
    """By default, an honest host and an initrd with the shim and a SIMULATED TEE."""

    agent: Path
    shim: Path | None = SIMULATED_TEE_SHIM
    added: Added = Added.WITHOUT_TRIAL
    init: Init = Init.AGENT
    root_disk: Layout | None = None
    insecure_no_tee: bool = False
    megabytes: int = 1024
    is_compressed: bool = False
    disks: list[bytes] = field(default_factory=lambda: [policies.disk("measured")])
    launch_field: bytes = field(
        default_factory=lambda: policies.launch_field(policies.disk("measured")))
    files: Files = field(default_factory=dict)
    # These go in after the shim.
    later_files: Files = field(default_factory=dict)  # Not for a disk from `image add`.
    programs: list[str] = field(default_factory=list)

    def build(self, folder: Path) -> Media:
        tree = _put(image.root(self.agent, self.init), self.files)
        tree.file("/simulated/launch-field", self.launch_field)
        for name in self.programs:
            image.add_program(tree, image.find_program(name), f"/bin/{name}")
        return self._build_disk(tree, self.root_disk, folder) if self.root_disk else (
            self._build_initrd(tree, folder / "initrd"))

    def _overlay(self) -> Tree | None:
        if self.shim is None or self.added is not Added.OVERLAY:
            return None
        return make_overlay(self.shim, self.insecure_no_tee, image.agent_version(self.agent))

    def _unpack_overlay(self, tree: Tree) -> None:
        if overlay := self._overlay():
            tree.unpack(output_of("zstd", "--decompress", given=as_tarball(overlay)))
            _put(tree, self.later_files)

    def _add_shim(self, path: Path) -> str | None:
        """In place. Returns any new kernel_verity_params."""
        if self.shim is None or self.added is Added.OVERLAY:
            return None
        flags = ["--insecure-no-tee"] if self.insecure_no_tee else []
        if self.added is Added.WITHOUT_TRIAL:
            flags += ["--accept-agent", image.agent_version(self.agent)]
        stock = path.rename(path.with_name("stock"))
        result = json.loads(output_of(VERBATIM, "image", "add", stock, "-o", path, "--json",
                                      "--shim", self.shim, *flags))
        stock.unlink()
        params: str | None = result["kernel_verity_params"]
        return params

    def _build_initrd(self, tree: Tree, initrd: Path) -> Media:
        image.add_preinit(tree, image.MODULES)
        # As an image builder adds the overlay: unpacked into a root, or appended to an initrd.
        overlay = None if self.init.is_systemd else self._overlay()
        if self.init.is_systemd:
            tree.folder("/systemd-root")
            self._unpack_overlay(tree)
        initrd.write_bytes(gzip.compress(tree.cpio(), 1) if self.is_compressed else tree.cpio())
        self._add_shim(initrd)
        with initrd.open("ab") as file:
            file.write(as_initrd(overlay) if overlay else b"")
            file.write(as_initrd(_put(Tree(), self.later_files)))
        return Media(initrd)

    def _build_disk(self, tree: Tree, layout: Layout, folder: Path) -> Media:
        media = Media(folder / "initrd", folder / "disk")
        self._unpack_overlay(tree)
        (folder / "files").mkdir()
        tree.write_to(folder / "files")
        params = make_disk(folder / "files", folder / "disk", layout)
        params = self._add_shim(folder / "disk") or params

        loader = Tree()
        image.add_busybox(loader)
        image.add_preinit(loader, image.MODULES + image.DISK_MODULES)
        image.add_program(loader, image.find_program("dmsetup"), "/bin/dmsetup")
        mount = f"mount -t {layout.file_system} -o ro {{}} /disk\n".format
        loader.file("/root-disk", mount("/dev/vda1") if not params else (
            f"dmsetup create root --readonly --table '{verity_table(params, '/dev/vda')}' &&\n"
            + mount("/dev/dm-0")))
        media.initrd.write_bytes(loader.cpio())
        return media
