"""What is shipped: a small static shim, in an overlay that anyone can make again."""

import shutil
import tempfile
from pathlib import Path

from ..project import BUILD, SHIM, SIMULATED_TEE_SHIM, output_of, require
from ..setup import Setup

LARGEST_SHIM = 2_500_000


def release_shim(_: Setup) -> str:
    program = SHIM.read_bytes()
    require(len(program) <= LARGEST_SHIM, f"the shim has {len(program):,} bytes")
    require(b"INTERP" not in output_of("readelf", "--segments", SHIM), "the shim is not static")
    require(b"/simulated/" in SIMULATED_TEE_SHIM.read_bytes() and b"/simulated/" not in program,
            "the release shim has test code in it")
    return f"static, {len(program):,} bytes, and without the simulated TEE"


def reproducible_overlay(_: Setup) -> str:
    """Builds a copy of the sources from scratch, under another path."""
    source = BUILD.parent
    with tempfile.TemporaryDirectory(prefix="verbatim-overlay-") as name:
        folder = Path(name)
        shutil.copytree(source, folder / "copy", ignore=shutil.ignore_patterns("build*", ".*"))
        digests = [
            output_of(root / "vm-images/make-overlay", "-o", folder / "out")
            for root in (source, folder / "copy")]
    require(digests[0] == digests[1], f"two builds differ: {digests!a}")
    return "two builds in different folders give the same bytes"
