"""Boots guests under QEMU, and shows what their processes get without and with the shim."""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable

from .checks import delivery, disk_faults, launch, measure, parity, probe, release, routes, stress
from .image import agent_version, debian_kernel
from .project import STAND_IN_AGENT, Failure, exit_with
from .setup import Setup

CHECKS: dict[str, Callable[[Setup], str]] = {
    "probe": probe.probe,
    "systemd": probe.under_systemd,
    "routes": routes.every_route,
    "disk-faults": disk_faults.on_the_way_to_the_agent,
    "environments": delivery.awkward_environments,
    "hooks": delivery.hooks,
    "parity": parity.nothing_else_changes,
    "runc": delivery.same_as_runc,
    "load": stress.many_execs,
    "kill": stress.killed_at_every_step,
    "faults": stress.faults,
    "unrecognised": launch.unrecognised_agents,
    "initdata": launch.dishonest_host,
    "memory": launch.short_of_memory,
    "measure": measure.predicted_digests,
    "release": release.release_shim,
    "reproducible": release.reproducible_overlay,
    "disk-sweep": disk_faults.everywhere,
}
# It boots some two hundred guests.
ONLY_BY_NAME = {"disk-sweep"}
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
    chosen.add_argument("--all", action="store_true", help="run every check but disk-sweep")
    chosen.add_argument("--check", action="append", choices=CHECKS, metavar="NAME",
                        help=f"run this check; repeatable. One of: {', '.join(CHECKS)}")
    return parser.parse_args()


def _result_of(name: str, setup: Setup) -> str:
    if name in NEED_REAL_AGENT and setup.agent == STAND_IN_AGENT:
        return f"skipped {name}: needs --agent"
    try:
        return f"ok      {name}: {CHECKS[name](setup)}"
    except Failure as failure:
        return f"FAILED  {name}: {failure}"


def main() -> int:
    options = _options()
    setup = Setup(options.agent)
    print(f"Agent: {_describe(setup.agent)}")
    print("TEE:   SIMULATED\n", flush=True)

    debian_kernel()  # Before the threads, which would each unpack it.
    names = options.check or ([name for name in CHECKS if name not in ONLY_BY_NAME]
                              if options.all else ["probe"])
    has_failed = False
    with ThreadPoolExecutor(len(names)) as pool:
        for result in pool.map(lambda name: _result_of(name, setup), names):
            print(result, flush=True)
            has_failed |= result.startswith("FAILED")
    return 1 if has_failed else 0


if __name__ == "__main__":
    exit_with("boot-test", main)
