"""However an image starts its agent, the start leads through the shim."""

from dataclasses import replace

from ..agent import bundle
from ..disk import Layout
from ..image import Init
from ..machine import sandbox, side_by_side
from ..policies import PROBE
from ..project import Failure, require
from ..setup import Added, Setup
from .probe import arrivals


def _require_shim(name: str, setup: Setup) -> None:
    try:
        with sandbox(setup) as (guest, agent):
            require("SIMULATED TEE" in guest.console(), "the shim did not ask the TEE")
            arrived = arrivals(lambda request: agent.run(bundle(request)), PROBE)
            require(arrived == PROBE, f"a container got {arrived!a}")
            command = "\0".join(setup.init.command) + "\0"
            require(setup.init is Init.AGENT or command in guest.sh("cat /proc/[0-9]*/cmdline"),
                    "the agent's arguments are not intact")
    except Failure as failure:
        raise Failure(f"{name}: {failure}") from None


def every_route(setup: Setup) -> str:
    ext4, erofs = Layout("ext4"), Layout("erofs")
    overlay = replace(setup, added=Added.OVERLAY)
    cases = {
        "the agent as init, on ext4": replace(setup, root_disk=Layout(verity=False)),
        "systemd, on ext4 and dm-verity": replace(setup, init=Init.SYSTEMD, root_disk=ext4),
        "NVRC's way, on EROFS and dm-verity": replace(setup, init=Init.NVRC, root_disk=erofs),
        "a peer pod's unit": replace(setup, init=Init.PEER_POD),
        "systemd through /init": replace(setup, init=Init.SYSTEMD_THROUGH_INIT),
        "the overlay, appended to an initrd": overlay,
        "the overlay, with systemd through /init": replace(
            overlay, init=Init.SYSTEMD_THROUGH_INIT, root_disk=ext4),
    }
    side_by_side(lambda case: _require_shim(*case), cases.items())
    return f"the probe is exact in {len(cases)} kinds of image"
