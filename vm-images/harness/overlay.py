"""Makes the overlay that adds the shim to a Kata guest image."""

import argparse
import gzip
import hashlib
import re
import sys
from pathlib import Path

from .project import BUILD, SHIM, exit_with, output_of
from .tree import Tree

LAUNCH = "ExecStart=/usr/bin/verbatim-shim launch /usr/bin/kata-agent"

# A host can make any file unreadable, and systemd goes on without a drop-in that is. So the overlay
# also takes the place of Kata's own unit, and no unit is left that starts the agent directly. The
# settings are that unit's, but this one needs no other in order to start, or to power off.
UNIT = f"""\
[Unit]
Description=kata-agent, behind verbatim-shim
DefaultDependencies=no
Wants=kata-containers.target sysinit.target
After=sysinit.target basic.target
Conflicts=shutdown.target
Before=shutdown.target
FailureAction=poweroff-immediate

[Service]
{LAUNCH}
ExecStop=/bin/sync
ExecStop=/usr/bin/systemctl --force poweroff
StandardOutput=tty
LimitNOFILE=1073741824
OOMScoreAdjust=-997
"""
# For an image whose builder has put a unit in /etc, which takes precedence.
DROP_IN = f"[Service]\nExecStart=\n{LAUNCH}\n"
UNIT_PATH = "/usr/lib/systemd/system/kata-agent.service"
DROP_IN_PATH = "/etc/systemd/system/kata-agent.service.d/verbatim.conf"


def make_overlay(shim: Path, insecure_no_tee: bool = False, accepted_agent: str = "") -> Tree:
    tree = Tree()
    tree.file("/usr/bin/verbatim-shim", shim.read_bytes(), 0o755)
    tree.file(UNIT_PATH, UNIT)
    tree.file(DROP_IN_PATH, DROP_IN)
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
    if options.accept_agent and re.match(r"[0-2]\.|3\.(1[0-8]|[0-9])\b", options.accept_agent):
        parser.error(f"kata-agent {options.accept_agent} is older than 3.19, so the shim cannot "
                     "bind it to measured init-data")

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
