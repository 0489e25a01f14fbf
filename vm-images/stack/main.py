"""Runs the probe pod through containerd, Kata's runtime and QEMU, without and with the shim."""

import argparse
import json
import os
import re
import statistics
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from hardware.probe import INITDATA, TRIMMED, VALUES
from harness.disk import Layout
from harness.image import agent_version
from harness.project import VERBATIM, Failure, exit_with, require

from . import qemu
from .cri import Cri, Denied, Pod
from .guests import Guest, make_guest
from .kata import AGENT, SHOW_CONTAINER, SHOW_EXEC, Kata
from .node import CONFIGURATION, own_namespaces, start_node
from .registry import Registry

GUESTS = {"initrd": None, "ext4": Layout("ext4", megabytes=256), "erofs": Layout("erofs")}
GOAL_PERCENT = 5
NAME = "probe"


class Stack:
    def __init__(self, kata: Kata, folder: Path) -> None:
        self._kata = kata
        registry = Registry()
        self._image = registry.probe
        start_node(kata, registry.pause, folder)
        self._cri = Cri()
        self._cri.call("PullImage", "Pull", image={"id": self._image})
        container = {"name": NAME, "image": self._image,
                     "env": [{"name": name, "value": value} for name, value in VALUES.items()]}
        annotated = kata.with_policy(json.dumps({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": NAME},
            "spec": {"runtimeClassName": "kata", "containers": [container]},
        }), registry.pause, folder / "settings")
        (folder / "pod.yaml").write_text(annotated)
        self._initdata = re.findall(rf"{INITDATA}: (\S+)", annotated)[0]

    @contextmanager
    def pod(self, runtime: str, guest_lines: str) -> Iterator[Pod]:
        CONFIGURATION.write_text(self._kata.configuration(guest_lines))
        pod = Pod(self._cri, runtime, NAME, {INITDATA: self._initdata},
                  self._kata.settings()["other_container"]["Linux"])
        yield pod
        pod.remove()

    def start(self, pod: Pod, values: dict[str, str] = VALUES) -> bytes:
        return pod.start(NAME, self._image, values)


def _values(block: bytes) -> dict[str, str]:
    entries = dict(entry.split("=", 1) for entry in block.decode().split("\0")[:-1])
    return {name: entries.get(name, "(absent)") for name in VALUES}


def _arrivals(stack: Stack, runtime: str, guest_lines: str) -> dict[str, str]:
    """What the probe gets, which must be the same at create, at exec and after a restart."""
    with stack.pod(runtime, guest_lines) as pod:
        container = stack.start(pod)
        seen = [_values(pod.exec(container, command)) for command in (SHOW_CONTAINER, SHOW_EXEC)]
        pod.stop(container)
        container = stack.start(pod)
        seen.append(_values(pod.exec(container, SHOW_CONTAINER)))
        require(seen == [seen[0]] * 3, f"create, exec and restart differ: {seen!a}")
        pod.stop(container)
        try:
            stack.start(pod, TRIMMED)
        except Denied as denial:
            require("blocked by policy" in str(denial), f"not the policy's denial: {denial}")
            return seen[0]
    raise Failure("the agent started a container whose values the policy does not list")


def _test(stack: Stack, runtime: str, guest: Guest) -> None:
    stock, shimmed = (_arrivals(stack, runtime, lines) for lines in guest)
    for name, approved in VALUES.items():
        cells = ["exact" if got[name] == approved else json.dumps(got[name])
                 for got in (stock, shimmed)]
        print(f"  {name:19}{json.dumps(approved):22}{cells[0]:18}{cells[1]}", flush=True)
    require(stock == TRIMMED, "without the shim, not exactly five values are trimmed")
    require(shimmed == VALUES, "with the shim, a value is not exact")


def _cost(action: Callable[[], object]) -> tuple[int, float]:
    before, start = qemu.instructions(), time.monotonic()
    action()
    seconds = time.monotonic() - start
    time.sleep(0.5)  # The shim of a new container works on after the request is answered.
    return qemu.instructions() - before, seconds


def _costs(stack: Stack, runtime: str, guest_lines: str,
           runs: int) -> dict[str, list[tuple[int, float]]]:
    costs: dict[str, list[tuple[int, float]]] = {"start": [], "exec": []}
    with stack.pod(runtime, guest_lines) as pod:
        for _ in range(runs):
            started: list[bytes] = []
            costs["start"].append(_cost(lambda: started.append(stack.start(pod))))
            costs["exec"].append(_cost(partial(pod.exec, started[0], SHOW_EXEC)))
            pod.stop(started[0])
    return costs


def _bench(stack: Stack, runtime: str, guest: Guest, runs: int) -> None:
    qemu.COUNTING.touch()
    stock, shimmed = (_costs(stack, runtime, lines, runs) for lines in guest)
    shares = []
    for step in stock:
        before, after = (statistics.median(cost[0] for cost in costs[step])
                         for costs in (stock, shimmed))
        was, took = (statistics.median(cost[1] for cost in costs[step])
                     for costs in (stock, shimmed))
        shares.append(100 * (after / before - 1))
        print(f"  {step}: {before / 1e6:.1f} million guest instructions without the shim and "
              f"{after / 1e6:.1f} with it, {shares[-1]:+.1f}% (goal: {GOAL_PERCENT}); "
              f"{was:.2f} and {took:.2f} s under emulation", flush=True)
    require(max(shares) <= GOAL_PERCENT, "the shim adds more than the goal")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="vm-images/stack-test", description=__doc__)
    add = parser.add_argument
    add("--kata", type=Path, required=True, metavar="DIR", help="Kata's programs, as in /opt/kata")
    add("--verbatim", type=Path, default=VERBATIM, metavar="PATH",
        help="such as an installed one; the user nobody runs it (default: the build's)")
    add("--guest", action="append", choices=GUESTS, help="repeatable (default: all)")
    add("--runtime", action="append", choices=("Go", "runtime-rs"),
        help="repeatable (default: those in DIR)")
    add("--bench", type=int, choices=range(1, 1001), metavar="N",
        help="measure N starts and execs, in place of the test")
    add("--keep", type=Path, metavar="FOLDER", help="a new folder for the images and logs")
    return parser.parse_args()


def _run(options: argparse.Namespace, kata: Kata, folder: Path) -> None:
    print(f"Agent: kata-agent {agent_version(kata.folder / AGENT)}")
    print("TEE:   none\nKubelet: a STAND-IN", flush=True)
    stack = Stack(kata, folder)
    for kind in options.guest or GUESTS:
        guest = make_guest(kata.folder / AGENT, GUESTS[kind], options.verbatim.resolve(),
                           folder / kind)
        for runtime in options.runtime or kata.runtimes():
            print(f"\n{kind}, under the runtime {runtime}", flush=True)
            if options.bench:
                _bench(stack, runtime, guest, options.bench)
            else:
                print(f"  {'Name':19}{'Approved':22}{'Without the shim':18}With it")
                _test(stack, runtime, guest)
                print("ok: create, exec and restart agree, and the policy denies trimmed values")


def main() -> int:
    options = _options()
    kata = Kata(options.kata.resolve())
    kata.require_whole()
    os.environ["PATH"] += f":{kata.folder}/bin"
    with own_namespaces(), tempfile.TemporaryDirectory(prefix="verbatim-stack-") as name:
        folder = options.keep.resolve() if options.keep else Path(name)
        folder.mkdir(exist_ok=not options.keep)
        folder.chmod(0o755)
        _run(options, kata, folder)
    return 0


if __name__ == "__main__":
    exit_with("stack-test", main)
