"""Boots guests under QEMU, and shows what their processes get without and with the shim."""

import argparse
import os
import time
from pathlib import Path
from typing import Callable

from .checks import delivery, launch, parity, probe, release, stress
from .image import agent_version
from .machine import Setup
from .project import STAND_IN_AGENT, Failure, exit_with

CHECKS: dict[str, Callable[[Setup], str]] = {
    "probe": probe.probe,
    "systemd": probe.under_systemd,
    "environments": delivery.awkward_environments,
    "hooks": delivery.hooks,
    "parity": parity.nothing_else_changes,
    "runc": delivery.same_as_runc,
    "load": stress.many_execs,
    "kill": stress.killed_at_every_step,
    "faults": stress.faults,
    "unrecognised": launch.unrecognised_agents,
    "initdata": launch.dishonest_host,
    "release": release.release_shim,
    "reproducible": release.reproducible_overlay,
}
# The stand-in makes no namespace, drops no privilege and looks up no HOME.
NEED_REAL_AGENT = {"parity", "runc"}


def _executable(text: str) -> Path:
    if not (os.path.isfile(text) and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text!a} is not an executable file")
    return Path(text).resolve()


def _describe(agent: Path) -> str:
    if agent == STAND_IN_AGENT:
        return "a STAND-IN, which proves nothing about the real one (see --agent)"
    return f"kata-agent {agent_version(agent)}"


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="vm-images/boot-test", description=__doc__)
    parser.add_argument("--agent", type=_executable, default=STAND_IN_AGENT, metavar="PATH",
                        help="a real kata-agent with policy and init-data support "
                             "(default: the project's stand-in)")
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("--all", action="store_true", help="run every check, not just the probe")
    chosen.add_argument("--check", action="append", choices=CHECKS, metavar="NAME",
                        help=f"run this check; repeatable. One of: {', '.join(CHECKS)}")
    return parser.parse_args()


def main() -> int:
    options = _options()
    setup = Setup(options.agent)
    print(f"Agent: {_describe(setup.agent)}")
    print("TEE:   SIMULATED\n", flush=True)

    failures = 0
    for name in options.check or (CHECKS if options.all else ["probe"]):
        start = time.monotonic()
        if name in NEED_REAL_AGENT and setup.agent == STAND_IN_AGENT:
            print(f"skipped {name}: needs --agent")
            continue
        try:
            result = f"ok      {name}: {CHECKS[name](setup)}"
        except Failure as failure:
            result = f"FAILED  {name}: {failure}"
            failures += 1
        print(f"{result} ({time.monotonic() - start:.0f} s)", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    exit_with("boot-test", main)
