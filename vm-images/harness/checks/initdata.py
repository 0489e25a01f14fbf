"""A dishonest host: the agent runs the measured policy, or the guest serves no request."""

from dataclasses import replace

from ..machine import PoweredOff, Setup, boot
from ..policies import disk, launch_field, policy_in_force
from ..project import SHIM, require

ZEROS = bytes(32)


def _afterwards(script: str) -> dict[str, str | bytes]:
    """Plays the host, between the shim's check and the agent's own search for a disk."""
    return {"/simulated/other": disk("other"), "/simulated/before-agent": script}


def _cases(setup: Setup) -> dict[str, tuple[Setup, str]]:
    """Each with what must happen: a policy's name, or the console's last words."""
    measured, other, sha384 = disk("measured"), disk("other"), disk("measured", "sha384")
    blank = bytes(len(other))
    rewrite = "mknod /tmp/d b $(tr : ' ' < /sys/block/vda/dev); cat /simulated/other > /tmp/d"
    plug_in = "cat /simulated/other > /dev/vda; mv /dev/vda /dev/vdz"
    return {
        "no shim, other init-data": (replace(setup, shim=None, disks=[other]), "runs other"),
        "no shim, no disk": (replace(setup, shim=None, disks=[]), "runs image"),
        "the measured disk": (setup, "runs measured"),
        "sha384 in MRCONFIGID": (
            replace(setup, disks=[blank, sha384], launch_field=launch_field(sha384, "mr_config_id")),
            "runs measured"),
        "other init-data": (replace(setup, disks=[other]), "not what the hardware measured"),
        "other init-data, systemd": (
            replace(setup, disks=[other], with_systemd=True), "not what the hardware measured"),
        "no disk": (replace(setup, disks=[]), "no disk has any"),
        "a second disk": (replace(setup, disks=[measured, other]), "more than one disk"),
        "other bytes on the next read": (replace(setup, files=_afterwards(rewrite)), "runs measured"),
        "a disk plugged in after the check": (
            replace(setup, disks=[blank, measured], files=_afterwards(plug_in)),
            "did not take the measured init-data"),
        "the agent finds no disk": (
            replace(setup, files=_afterwards("mv /dev/vd-verbatim /dev/gone")), "runs none"),
        "zeros and no disk": (replace(setup, disks=[], launch_field=ZEROS), "runs image"),
        "zeros and a disk": (replace(setup, launch_field=ZEROS), "not what the hardware measured"),
        "zeros and a late disk": (
            replace(setup, disks=[blank], launch_field=ZEROS, files=_afterwards(plug_in)), "stops"),
        "the release shim, no TEE": (replace(setup, shim=SHIM), "neither SEV-SNP nor TDX"),
        "the release shim, built for no TEE": (
            replace(setup, shim=SHIM, insecure_no_tee=True, disks=[other]), "runs other"),
    }


def _outcome(setup: Setup) -> str:
    with boot(setup) as guest:
        try:
            return f"runs {policy_in_force(guest.connect())}"
        except PoweredOff:
            return f"stops: {guest.console()!a}"


def dishonest_host(setup: Setup) -> str:
    cases = _cases(setup)
    for name, (case, expected) in cases.items():
        outcome = _outcome(case)
        require(expected in outcome, f"{name}: expected {expected!r}, but the guest {outcome}")
    return f"{len(cases)} guests ran the right policy or none, on a SIMULATED TEE"
