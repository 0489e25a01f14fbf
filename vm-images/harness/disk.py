"""Disk images in the layout of Kata's image builder, made without root."""

import re
import struct
import tempfile
from pathlib import Path
from typing import NamedTuple

from .image import find_program
from .project import output_of

MIB = 1 << 20


class Layout(NamedTuple):
    file_system: str = "ext4"
    verity: bool = True
    dax_header: bool = True
    megabytes: int = 128  # Of an ext4 image; an EROFS one fits its files.


def _partition(disk: Path, size: int, starts: list[int]) -> None:
    """In MiB."""
    with disk.open("ab") as file:
        file.truncate(size * MIB)
    rows = [f"{start * 2048},{(end - start) * 2048}\n"
            for start, end in zip(starts, [*starts[1:], size])]
    output_of(find_program("sfdisk"), "--quiet", "--no-reread", "--no-tell-kernel", disk,
              given=f"label: dos\nlabel-id: 0x4b415441\n{''.join(rows)}".encode())


def _dax_info() -> bytes:
    """Linux's struct nd_pfn_sb: the device starts 2 MiB in."""
    body = struct.pack("<16s36xHHQQI8xI", b"NVDIMM_PFN_INFO", 0, 2, 2 * MIB, 0, 1, 2 * MIB)
    low = high = 0
    for (word,) in struct.iter_unpack("<I", body.ljust(4096, b"\0")):
        low = (low + word) % 2**32
        high += low
    return body.ljust(4088, b"\0") + struct.pack("<II", low, high % 2**32)


def _hash_tree(data: Path, tree: Path) -> str:
    report = output_of(find_program("veritysetup"), "format", "--no-superblock", data, tree)
    fields = dict(re.findall(r"(?m)^([\w ]+):\s+(\w+)", report.decode()))
    return ",".join(f"{name.lower().replace(' ', '_')}={fields[name]}" for name in
                    ("Root hash", "Salt", "Data blocks", "Data block size", "Hash block size"))


def make_disk(root: Path, disk: Path, layout: Layout = Layout()) -> str:
    """Returns the disk's kernel_verity_params."""
    with tempfile.TemporaryDirectory(prefix="verbatim-disk-") as name:
        data, tree, inner = (Path(name, part) for part in ("data", "tree", "inner"))
        header = 2 if layout.dax_header else 0
        size = layout.megabytes - header
        if layout.file_system == "erofs":
            output_of("mkfs.erofs", "--quiet", "--all-root", "-zlz4", "-Enoinline_data", data, root)
            size = (data.stat().st_size // MIB + 3) * 100 // 99 // 2 * 2 + 2
        starts = [1, size * 99 // 100] if layout.verity else [1]
        with data.open("ab") as file:
            file.truncate(([*starts, size][1] - 1) * MIB)
        if layout.file_system == "ext4":
            output_of(find_program("mkfs.ext4"), "-q", "-b", "4096", "-d", root, data)
        params = _hash_tree(data, tree) if layout.verity else ""

        disk.unlink(missing_ok=True)
        _partition(disk, size + header, [start + header for start in starts])
        parts = {(start + header) * MIB: part.read_bytes()
                 for start, part in zip(starts, (data, tree))}
        if layout.dax_header:
            _partition(inner, size, starts)
            with inner.open("rb") as table:
                parts |= {4096: _dax_info(), header * MIB: table.read(512)}
        with disk.open("r+b") as output:
            for offset, content in parts.items():
                output.seek(offset)
                output.write(content)
    return params


def verity_table(params: str, device: str) -> str:
    """As Kata's runtime puts it on the kernel's command line."""
    values = dict(field.split("=") for field in params.split(","))
    blocks = int(values["data_blocks"])
    return (f"0 {blocks * 8} verity 1 {device}1 {device}2 4096 4096 {blocks} 0 sha256 "
            f"{values['root_hash']} {values['salt']}")
