"""Measures the time and memory of `verbatim image add`, the agent's trial included."""

import argparse
import gzip
import statistics
import tempfile
from pathlib import Path

from . import image
from .disk import MIB, Layout, make_disk
from .project import STAND_IN_AGENT, VERBATIM, exit_with, output_of
from .tree import Tree

GOAL_MEGABYTES = 200
RUNS = 3


def _root(agent: Path, size: int) -> Tree:
    """Filled up with this machine's libraries, which compress as a guest's do."""
    tree = image.root(agent, image.Init.AGENT)
    size -= len(tree.cpio())
    for path in sorted(Path("/usr/lib/x86_64-linux-gnu").rglob("*.so*")):
        if path.is_file() and not path.is_symlink() and path.stat().st_size < min(size, 2 * MIB):
            tree.file(f"/opt{path}", path.read_bytes(), 0o755)
            size -= path.stat().st_size
    return tree


def _measure(name: str, source: Path, goal_seconds: int) -> bool:
    report = source.with_name("report")
    runs = []
    for _ in range(RUNS):
        output_of("/usr/bin/time", "--format=%e %M", f"--output={report}",
                  VERBATIM, "image", "add", source, "-o", source.with_name("out"))
        runs.append([float(figure) for figure in report.read_text().split()])
    seconds = statistics.median(run[0] for run in runs)
    megabytes = max(run[1] for run in runs) / 1e3
    print(f"{name} of {source.stat().st_size / MIB:.0f} MiB: {seconds:.1f} s "
          f"(goal: {goal_seconds}), {megabytes:.0f} MB (goal: {GOAL_MEGABYTES})", flush=True)
    return seconds < goal_seconds and megabytes < GOAL_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(prog="vm-images/image-bench", description=__doc__)
    parser.add_argument("--agent", type=Path, default=STAND_IN_AGENT, metavar="PATH",
                        help="a real kata-agent (default: the project's stand-in)")
    agent = parser.parse_args().agent.resolve()
    print("Agent:", "a STAND-IN" if agent == STAND_IN_AGENT else image.agent_version(agent))
    with tempfile.TemporaryDirectory(prefix="verbatim-bench-") as name:
        source, root = Path(name, "image"), Path(name, "root")
        source.write_bytes(gzip.compress(_root(agent, 135 * MIB).cpio(), 6))
        met = _measure("A gzip initrd", source, 3)
        root.mkdir()
        _root(agent, 200 * MIB).write_to(root)
        for file_system in ("ext4", "erofs"):
            make_disk(root, source, Layout(file_system, megabytes=256))
            met &= _measure(f"200 MiB of files on {file_system}, in a verity disk", source, 15)
    return 0 if met else 1


if __name__ == "__main__":
    exit_with("image-bench", main)
