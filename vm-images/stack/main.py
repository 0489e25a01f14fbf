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
from typing import Callable, Iterator, NamedTuple

from hardware.probe import INITDATA, TRIMMED, VALUES
from harness.disk import Layout
from harness.image import agent_version
from harness.project import VERBATIM, Failure, exit_with, output_of, require

from . import qemu
from .cri import Cri, Denied, Pod
from .guests import Guest, make_guest
from .kata import AGENT, SHOW_CONTAINER, SHOW_EXEC, Kata
from .node import CONFIGURATION, own_namespaces, start_node
from .registry import Registry

GUESTS = {"initrd": None, "ext4": Layout("ext4", megabytes=256), "erofs": Layout("erofs")}
GOAL_PERCENT = 5
NAME = "probe"


class Policy(NamedTuple):
    initdata: str
    guest_pull: bool


class Stack:
    def __init__(self, kata: Kata, verbatim: Path, folder: Path) -> None:
        self._kata, self._verbatim, self._folder = kata, verbatim, folder
        self.registry = Registry()
        start_node(kata, self.registry.pause, folder)
        self._cri = Cri()
        for image in (self.registry.probe, self.registry.other):
            self._cri.call("PullImage", "Pull", image={"id": image})
        self.stock = self.policy("stock", False)

    def policy(self, name: str, guest_pull: bool, *hardening: str) -> Policy:
        """genpolicy's for the probe pod, after `verbatim harden` if it is given options."""
        container = {"name": NAME, "image": self.registry.probe,
                     "env": [{"name": key, "value": value} for key, value in VALUES.items()]}
        folder = Path(tempfile.mkdtemp(prefix=f"policy-{name}-", dir=self._folder))
        path = folder / "pod.yaml"
        path.write_text(self._kata.with_policy(json.dumps({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": NAME},
            "spec": {"runtimeClassName": "kata", "containers": [container]},
        }), self.registry.pause, guest_pull, folder))
        if hardening:
            output_of(self._verbatim, "harden", path, "-o", path, *hardening)
        return Policy(re.findall(rf"{INITDATA}: (\S+)", path.read_text())[0], guest_pull)

    @contextmanager
    def pod(self, runtime: str, guest_lines: str, policy: Policy) -> Iterator[Pod]:
        CONFIGURATION.write_text(self._kata.configuration(guest_lines, policy.guest_pull))
        pod = Pod(self._cri, runtime, NAME, {INITDATA: policy.initdata})
        predicted = output_of(self._verbatim, "measure", "--kata-config", CONFIGURATION,
                              "--runtime", runtime.lower(), "--cmdline-only").decode().strip()
        given = qemu.CMDLINE.read_text()
        require(given == predicted, f"QEMU got {given!a}, and `measure` predicts {predicted!a}")
        yield pod
        pod.remove()

    def start(self, pod: Pod, values: dict[str, str] = VALUES) -> bytes:
        return pod.start(NAME, self.registry.probe, values)


def _values(block: bytes) -> dict[str, str]:
    entries = dict(entry.split("=", 1) for entry in block.decode().split("\0")[:-1])
    return {name: entries.get(name, "(absent)") for name in VALUES}


def _arrivals(stack: Stack, runtime: str, guest_lines: str, policy: Policy) -> dict[str, str]:
    """What the probe gets, which must be the same at create, at exec and after a restart."""
    with stack.pod(runtime, guest_lines, policy) as pod:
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
    stock, shimmed = (_arrivals(stack, runtime, lines, stack.stock) for lines in guest)
    for name, approved in VALUES.items():
        cells = ["exact" if got[name] == approved else json.dumps(got[name])
                 for got in (stock, shimmed)]
        print(f"  {name:19}{json.dumps(approved):22}{cells[0]:18}{cells[1]}", flush=True)
    require(stock == TRIMMED, "without the shim, not exactly five values are trimmed")
    require(shimmed == VALUES, "with the shim, a value is not exact")


def _outcome_of_pull(pod: Pod, image: str) -> str:
    """This guest has no data hub, so a pull that the policy allows ends in a timeout."""
    start = qemu.CONSOLE.stat().st_size
    try:
        pod.start(NAME, image, VALUES)
    except Denied as denial:
        if f'pull image \\"{image}'.encode() in qemu.CONSOLE.read_bytes()[start:]:
            return "tries to pull"
        require("verbatim guard: image" in str(denial), f"not the guard's denial: {denial}")
        return "refuses"
    raise Failure("the guest pulled an image without a data hub")


def _test_guard(stack: Stack, runtime: str, guest: Guest) -> None:
    shared = stack.policy("shared", False, "--strict", "--allow", "shared-rootfs,logs")
    require(_arrivals(stack, runtime, guest.shimmed, shared) == VALUES, "a value is not exact")
    print("ok: under the guard, with a shared root, the pod starts, restarts and runs an exec")
    listed, other = stack.registry.probe, stack.registry.other
    stock, strict = stack.policy("pull", True), stack.policy("strict", True, "--strict")
    for name, policy, image, wanted in (("genpolicy's rules", stock, other, "tries to pull"),
                                        ("the guard", strict, listed, "tries to pull"),
                                        ("the guard", strict, other, "refuses")):
        with stack.pod(runtime, guest.shimmed, policy) as pod:
            outcome = _outcome_of_pull(pod, image)
        line = f"under {name}, the agent {outcome} {'another' if image == other else 'its'} image"
        require(outcome == wanted, line)
        print("ok:", line, flush=True)


def _cost(action: Callable[[], object]) -> tuple[int, float]:
    before, start = qemu.instructions(), time.monotonic()
    action()
    seconds = time.monotonic() - start
    time.sleep(0.5)  # The shim of a new container works on after the request is answered.
    return qemu.instructions() - before, seconds


def _costs(stack: Stack, runtime: str, guest_lines: str,
           runs: int) -> dict[str, list[tuple[int, float]]]:
    costs: dict[str, list[tuple[int, float]]] = {"start": [], "exec": []}
    with stack.pod(runtime, guest_lines, stack.stock) as pod:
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
    add("--strict", action="store_true", help="test the guard of `harden --strict`, in its place")
    add("--keep", type=Path, metavar="FOLDER", help="a new folder for the images and logs")
    return parser.parse_args()


def _run(options: argparse.Namespace, kata: Kata, folder: Path) -> None:
    print(f"Agent: kata-agent {agent_version(kata.folder / AGENT)}")
    print("TEE:   none\nKubelet: a STAND-IN", flush=True)
    stack = Stack(kata, options.verbatim.resolve(), folder)
    for kind in options.guest or GUESTS:
        guest = make_guest(kata.folder / AGENT, GUESTS[kind], options.verbatim.resolve(),
                           folder / kind)
        for runtime in options.runtime or kata.runtimes():
            print(f"\n{kind}, under the runtime {runtime}", flush=True)
            if options.bench:
                _bench(stack, runtime, guest, options.bench)
            elif options.strict:
                _test_guard(stack, runtime, guest)
            else:
                print(f"  {'Name':19}{'Approved':22}{'Without the shim':18}With it")
                _test(stack, runtime, guest)
                print("ok: create, exec and restart agree, and the policy denies trimmed values")
                print("ok: QEMU got the command line that `measure` predicts")


def main() -> int:
    options = _options()
    kata = Kata(options.kata.resolve())
    os.environ["PATH"] = f"{kata.folder}/bin:{os.environ['PATH']}"
    kata.require_whole()
    with own_namespaces(), tempfile.TemporaryDirectory(prefix="verbatim-stack-") as name:
        folder = options.keep.resolve() if options.keep else Path(name)
        folder.mkdir(exist_ok=not options.keep)
        folder.chmod(0o755)
        _run(options, kata, folder)
    return 0


if __name__ == "__main__":
    exit_with("stack-test", main)
