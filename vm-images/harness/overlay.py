"""Makes the overlay that adds the shim to a Kata guest image."""

import argparse
import gzip
import hashlib
import re
import sys
from pathlib import Path

from .project import BUILD, SHIM, exit_with, output_of
from .tree import Tree

DROP_IN = """\
[Service]
ExecStart=
ExecStart=/usr/bin/verbatim-shim launch /usr/bin/kata-agent
"""


def make_overlay(shim: Path, insecure_no_tee: bool = False, accepted_agent: str = "") -> Tree:
    tree = Tree()
    tree.file("/usr/bin/verbatim-shim", shim.read_bytes(), 0o755)
    tree.file("/etc/systemd/system/kata-agent.service.d/verbatim.conf", DROP_IN)
    tree.link("/init", "/usr/bin/verbatim-shim")
    if insecure_no_tee:
        tree.file("/etc/verbatim/insecure-no-tee", "")
    if accepted_agent:
        tree.file("/etc/verbatim/accepted-agent", accepted_agent)
    return tree


def as_tarball(overlay: Tree) -> bytes:
    return output_of("zstd", "-9", "--single-thread", "--quiet", "--stdout", given=overlay.tar())


def as_initrd(overlay: Tree) -> bytes:
    """Compressed, because the kernel wants a plain archive to start on a multiple of four."""
    return gzip.compress(overlay.cpio(), mtime=0)


def version(text: str) -> str:
    if not re.fullmatch(r"[0-9][0-9A-Za-z.+-]*", text):
        raise ValueError(text)
    return text


def main() -> int:
    parser = argparse.ArgumentParser(prog="vm-images/make-overlay", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=BUILD / "overlay", metavar="FOLDER",
                        help="where to write it (default: build/overlay)")
    parser.add_argument("--insecure-no-tee", action="store_true",
                        help="for a guest without SEV-SNP or TDX; its init-data is never checked")
    parser.add_argument("--accept-agent", type=version, metavar="VERSION",
                        help="also accept this kata-agent, which has passed boot-test --all")
    options = parser.parse_args()

    if options.insecure_no_tee:
        print("make-overlay: INSECURE: this guest will not check its init-data", file=sys.stderr)
    overlay = make_overlay(SHIM, options.insecure_no_tee, options.accept_agent or "")
    archives = {"tar.zst": as_tarball(overlay), "cpio.gz": as_initrd(overlay)}
    options.output.mkdir(parents=True, exist_ok=True)
    for ending, content in archives.items():
        path = options.output / f"verbatim-overlay.{ending}"
        partial = path.with_suffix(".partial")
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        print(f"{hashlib.sha256(content).hexdigest()}  {path}")
    return 0


if __name__ == "__main__":
    exit_with("make-overlay", main)
