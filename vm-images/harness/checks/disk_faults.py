"""The host fails one block of the root disk. The guest runs under the shim, or not at all.

Under dm-verity, a changed block is such a failure too.
"""

import re
import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Iterator, NamedTuple

from ..agent import PATH, SHOW_ENVIRONMENT, Refused, bundle, process
from ..disk import MIB, Layout
from ..image import SERVICE, Init, find_program
from ..machine import PoweredOff, boot, side_by_side
from ..overlay import DROP_IN_PATH, UNIT_PATH
from ..policies import PROBE, policy_in_force
from ..project import Failure, output_of, require
from ..setup import Added, Media, Setup

BLOCK = 4096
ROOT_START = 3 * MIB  # After the DAX header and the partition table.
PROTECTED, STOPPED, BYPASSED = "ran under the shim", "served nothing", "RAN WITHOUT THE SHIM"
NO_CONTAINER = "served under the shim but could not run the container"
AGENT = "/usr/lib/verbatim/agent/usr/bin/kata-agent"


class Disk(NamedTuple):
    """Blocks count from the start of the image."""

    setup: Setup
    media: Media

    def _debugfs(self, request: str) -> str:
        return output_of(find_program("debugfs"), "-R", request,
                         f"{self.media.root_disk}?offset={ROOT_START}").decode()

    def first_block_of(self, path: str) -> int:
        return ROOT_START // BLOCK + int(self._debugfs(f"blocks {path}").split()[0])

    def inodes_of(self, blocks: list[int]) -> dict[int, int]:
        numbers = [str(block - ROOT_START // BLOCK) for block in blocks
                   if block * BLOCK > ROOT_START]
        rows = "".join(self._debugfs("icheck " + " ".join(numbers[at:at + 500]))
                       for at in range(0, len(numbers), 500))
        return {int(block) + ROOT_START // BLOCK: int(inode)
                for block, inode in re.findall(r"(?m)^(\d+)\t(\d+)$", rows)}

    def blocks_read_before_serving(self) -> list[int]:
        with boot(self.setup, self.media) as guest:
            require(guest.serves(), f"an intact disk does not boot: {guest.console()[-600:]!a}")
            reads = re.findall(r"vdev (\S+) .* sector (\d+) nsectors (\d+)",
                               (guest.folder / "reads").read_text())
        root = Counter(device for device, _, _ in reads).most_common(1)[0][0]
        return sorted({sector // 8 for device, start, count in reads if device == root
                       for sector in range(int(start), int(start) + int(count), 8)})

    def outcome(self, block: int) -> str:
        with boot(self.setup, self.media, failing_sector=block * 8) as guest:
            if not guest.serves():
                return STOPPED
            try:
                agent = guest.connect()
            except PoweredOff:
                return STOPPED
            policy = policy_in_force(agent)
            agent.create_sandbox()
            if "SIMULATED TEE" not in guest.console() or policy != "measured":
                return BYPASSED
            # The failing block can be one that the container's program needs.
            try:
                ran = agent.run(bundle(process(SHOW_ENVIRONMENT, [*PROBE, PATH])))
            except Refused:
                return NO_CONTAINER
            if ran.exit_code != 0 and not ran.out:
                return NO_CONTAINER
            return PROTECTED if ran.entries()[:len(PROBE)] == PROBE else BYPASSED

    def outcome_or_failure(self, block: int) -> str:
        try:
            return self.outcome(block)
        except Failure as failure:
            return f"could not be judged: {failure}"


@contextmanager
def _disk(setup: Setup) -> Iterator[Disk]:
    setup = replace(setup, init=Init.SYSTEMD, root_disk=Layout())
    with tempfile.TemporaryDirectory(prefix="verbatim-faults-") as folder:
        yield Disk(setup, setup.build(Path(folder)))


def _require_outcomes(setup: Setup, expected: dict[str, str]) -> int:
    with _disk(setup) as disk:
        outcomes = side_by_side(lambda path: disk.outcome(disk.first_block_of(path)), expected)
    for path, outcome in zip(expected, outcomes):
        require(outcome == expected[path], f"with {path} unreadable, the guest {outcome}")
    return len(expected)


def on_the_way_to_the_agent(setup: Setup) -> str:
    overlay = replace(setup, added=Added.OVERLAY)
    # With Kata's own unit back in place, only the drop-in starts the shim.
    control = replace(overlay, later_files={UNIT_PATH: SERVICE.format("/usr/bin/kata-agent")})
    guests = _require_outcomes(control, {DROP_IN_PATH: BYPASSED})
    guests += _require_outcomes(overlay, {
        DROP_IN_PATH: PROTECTED, str(PurePosixPath(DROP_IN_PATH).parent): PROTECTED,
        UNIT_PATH: STOPPED})
    guests += _require_outcomes(setup, dict.fromkeys(
        ["/usr/bin/kata-agent", "/usr/lib/verbatim", AGENT, AGENT + ".sha256", "/etc/kata-opa"],
        STOPPED))
    return (f"of {guests} guests with an unreadable block, only the control, which relies on a "
            "drop-in, ran without the shim")


def everywhere(setup: Setup) -> str:
    """Each block that is read, but of a long file only the first and the last."""
    with _disk(setup) as disk:
        read = disk.blocks_read_before_serving()
        inodes = disk.inodes_of(read)
        by_file = defaultdict(list)
        for block, inode in inodes.items():
            by_file[inode].append(block)
        chosen = sorted({block for block in read if block not in inodes} |
                        {end(blocks) for blocks in by_file.values() for end in (min, max)})
        outcomes = dict(zip(chosen, side_by_side(disk.outcome_or_failure, chosen)))
    counts = Counter(outcomes.values())
    safe = (PROTECTED, NO_CONTAINER, STOPPED)
    summary = (f"{len(chosen)} of the {len(read)} blocks that are read failed in turn, and guests "
               + ", ".join(f"{outcome} {counts[outcome]} times" for outcome in safe))
    others = [f"with block {block}, the guest {outcome}" for block, outcome in outcomes.items()
              if outcome not in safe]
    require(not others, "; ".join([summary, *others]))
    return summary
