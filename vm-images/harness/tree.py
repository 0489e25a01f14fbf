"""A file tree in memory, and its archives. They depend on nothing but the tree."""

import io
import stat
import tarfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class Entry(NamedTuple):
    mode: int
    content: bytes = b""  # For a link, its target.


class Tree:
    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}

    def _put(self, path: str, entry: Entry) -> None:
        relative = PurePosixPath(path).relative_to("/")
        for parent in relative.parents[:-1]:
            self._entries.setdefault(str(parent), Entry(stat.S_IFDIR | 0o755))
        self._entries[str(relative)] = entry

    def folder(self, path: str, mode: int = 0o755) -> None:
        self._put(path, Entry(stat.S_IFDIR | mode))

    def file(self, path: str, content: bytes | str, mode: int = 0o644) -> None:
        data = content.encode() if isinstance(content, str) else content
        self._put(path, Entry(stat.S_IFREG | mode, data))

    def link(self, path: str, target: str) -> None:
        self._put(path, Entry(stat.S_IFLNK | 0o777, target.encode()))

    def unpack(self, tar: bytes) -> None:
        with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
            for member in archive:
                if member.issym():
                    self.link("/" + member.name, member.linkname)
                elif content := archive.extractfile(member):
                    self.file("/" + member.name, content.read(), member.mode)

    def _sorted(self) -> list[tuple[str, Entry]]:
        return sorted(self._entries.items())

    def cpio(self) -> bytes:
        """In the kernel's "newc" format: owned by root, and dated 1970."""
        archive = bytearray()
        entries = self._sorted() + [("TRAILER!!!", Entry(0))]
        for inode, (path, (mode, content)) in enumerate(entries, 1):
            name = path.encode() + b"\0"
            fields = (inode, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name), 0)
            for part in (b"070701" + b"".join(b"%08X" % n for n in fields) + name, content):
                archive += part + bytes(-len(part) % 4)
        return bytes(archive)

    def tar(self) -> bytes:
        stream = io.BytesIO()
        with tarfile.open(fileobj=stream, mode="w", format=tarfile.USTAR_FORMAT) as archive:
            for path, (mode, content) in self._sorted():
                member = tarfile.TarInfo(path)
                member.mode = stat.S_IMODE(mode)
                if stat.S_ISDIR(mode):
                    member.type = tarfile.DIRTYPE
                elif stat.S_ISLNK(mode):
                    member.type, member.linkname = tarfile.SYMTYPE, content.decode()
                else:
                    member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return stream.getvalue()

    def write_to(self, root: Path) -> None:
        for path, (mode, content) in self._sorted():
            if stat.S_ISLNK(mode):
                (root / path).symlink_to(content.decode())
                continue
            if stat.S_ISDIR(mode):
                (root / path).mkdir()
            else:
                (root / path).write_bytes(content)
            (root / path).chmod(stat.S_IMODE(mode))
