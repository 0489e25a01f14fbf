"""The agent starts under the measured policy and behind the shim, or serves no request."""

from dataclasses import replace

from ..image import Init
from ..machine import PoweredOff, boot, side_by_side
from ..policies import disk, launch_field, policy_in_force
from ..project import SHIM, require
from ..setup import Added, Setup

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
            replace(setup, disks=[blank, sha384],
                    launch_field=launch_field(sha384, "mr_config_id")),
            "runs measured"),
        "other init-data": (replace(setup, disks=[other]), "not what the hardware measured"),
        "other init-data, systemd": (
            replace(setup, disks=[other], init=Init.SYSTEMD), "not what the hardware measured"),
        "other init-data, the overlay": (
            replace(setup, disks=[other], added=Added.OVERLAY), "not what the hardware measured"),
        "a stream that is not gzip": (
            replace(setup, disks=[measured[:30] + bytes(len(measured) - 30)]), "not be inflated"),
        "no disk": (replace(setup, disks=[]), "no disk has any"),
        "a second disk": (replace(setup, disks=[measured, other]), "more than one disk"),
        "other bytes on the next read": (
            replace(setup, files=_afterwards(rewrite)), "runs measured"),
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


def _require_outcomes(cases: dict[str, tuple[Setup, str]]) -> None:
    outcomes = side_by_side(_outcome, [case for case, _ in cases.values()])
    for (name, (_, expected)), outcome in zip(cases.items(), outcomes):
        require(expected in outcome, f"{name}: expected {expected!r}, but the guest {outcome}")


def dishonest_host(setup: Setup) -> str:
    cases = _cases(setup)
    _require_outcomes(cases)
    return f"{len(cases)} guests ran the right policy or none, on a SIMULATED TEE"


def short_of_memory(setup: Setup) -> str:
    """The host leaves no room for the initrd's last file, and plugs in a policy of its own."""
    setup = replace(setup, megabytes=384, is_compressed=True, disks=[disk("other")],
                    files={"/zzz": bytes(200 << 20)})
    _require_outcomes({
        "the control, an appended overlay": (replace(setup, added=Added.OVERLAY), "runs other"),
        "image add": (setup, "stops")})
    return "half an initrd serves nothing, unless it is the control, with an appended overlay"


# The shell plays an agent whose init speaks another protocol. The shim runs its parent's program.
OTHER_PROTOCOL = r"""
cd /tmp
printf '%s\n' 'printf "\0\0\0\11" >&$CWFD_FD' > init
(export INIT=false CRFD_FD=7 CWFD_FD=8; exec -a sh /usr/bin/verbatim-shim init) 7< init 8> reply
cat reply
"""


def unrecognised_agents(setup: Setup) -> str:
    says = "#!/bin/sh\necho 'kata-agent version {}'\n".format
    overlay = replace(setup, added=Added.OVERLAY)
    _require_outcomes({
        "another agent than the recorded one": (
            replace(setup, later_files={"/usr/lib/verbatim/agent/sbin/init": says("4.0.0")}),
            "is not the agent that `verbatim image add` recorded"),
        "a new release": (replace(overlay, files={"/sbin/init": says('9.9.9 ("agent-policy")')}),
                          "is not known to work with the shim"),
        "an accepted old release": (
            replace(overlay, files={"/sbin/init": says('3.18.0 ("agent-policy")')},
                    later_files={"/etc/verbatim/accepted-agent": "3.18.0"}), "older than 3.19"),
        "no policy": (replace(overlay, files={"/sbin/init": says("4.0.0 ()")}),
                      "without policy support"),
        "another init": (replace(overlay, files={"/usr/bin/kata-agent": ""}),
                         "neither the agent nor systemd"),
    })
    with boot(overlay) as guest:
        guest.connect()
        reply = guest.sh(OTHER_PROTOCOL)
    require(reply.startswith("\0\0\0\2") and "unknown type of message" in reply,
            f"another protocol got {reply!a}")
    return "another agent, init or protocol, and an agent without policies, are refused"
