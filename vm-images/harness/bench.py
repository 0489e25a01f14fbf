"""Measures what the shim adds to the start of a process, and its memory while it waits."""

import argparse
import re
import socket
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Callable, Iterator

from . import image
from .agent import PATH, SHOW_ENVIRONMENT, Agent, bundle, process
from .overlay import make_overlay
from .policies import PROBE
from .project import SHIM, STAND_IN_AGENT, exit_with, require
from .protobuf import Json

GOAL_MILLISECONDS = 1.5
GOAL_KILOBYTES = 1000
ENVIRONMENT = [*PROBE, PATH, *(f"SERVICE_{n}_PORT=tcp://10.0.0.{n}:443" for n in range(12))]

# Emulation would swamp the figure, so the agent runs on this kernel: with no privilege over the
# machine, in namespaces and a root of its own, and without cgroups or disks. The real agent cannot
# start a process there, so this is always the stand-in.
ISOLATED = ["unshare", "--map-root-user", "--mount", "--pid", "--net", "--uts", "--ipc", "--fork",
            "--kill-child", "sh", "-ec", """
    mount --bind . .
    cd "$PWD"
    mount -t proc proc proc
    mount -t sysfs -o ro sysfs sys
    for name in null urandom; do : > dev/$name; mount --bind /dev/$name dev/$name; done
    KATA_AGENT_SERVER_ADDR=unix:///run/agent.sock chroot . "$@"
    exit""", "sh"]
AGENT = "/usr/bin/kata-agent"


@contextmanager
def _sandbox(with_shim: bool) -> Iterator[tuple[Agent, Path]]:
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="verbatim-bench-")))
        tree = image.userland(STAND_IN_AGENT, AGENT)
        tree.unpack(make_overlay(SHIM, insecure_no_tee=True).tar())
        tree.write_to(root)
        command = ["/usr/bin/verbatim-shim", "launch", AGENT] if with_shim else [AGENT]
        log = stack.enter_context((root / "log").open("wb"))
        server = stack.enter_context(subprocess.Popen(
            [*ISOLATED, *command], cwd=root, stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        stack.callback(server.kill)
        connection = stack.enter_context(socket.socket(socket.AF_UNIX))
        while connection.connect_ex(str(root / "run/agent.sock")) != 0:
            if server.poll() is not None:
                raise OSError(f"the agent did not start: {(root / 'log').read_bytes()[-400:]!a}")
            time.sleep(0.05)
        agent = Agent(connection)
        agent.create_sandbox()
        yield agent, root


def _bundle(arguments: list[str]) -> Json:
    """Without a mount namespace, whose devices would need real privilege."""
    return bundle(process(arguments, ENVIRONMENT), {"namespaces": [{"type": "ipc"}]}, mounts=[])


def _timers(agent: Agent, is_exact: bool) -> dict[str, Callable[[], float]]:
    idle = agent.create(_bundle(["/bin/sleep", "3600"]))
    agent.start(idle)
    shown = agent.exec(idle, process(SHOW_ENVIRONMENT, ENVIRONMENT)).entries()
    require((shown[:-1] == ENVIRONMENT) == is_exact, "the shim is not where it should be")

    def create() -> float:
        start = time.perf_counter()
        container = agent.create(_bundle(["/bin/true"]))
        agent.start(container)
        require(agent.wait(container) == 0, "a container failed")
        elapsed = time.perf_counter() - start
        agent.remove(container)
        return elapsed

    def exec_() -> float:
        start = time.perf_counter()
        name = agent.begin_exec(idle, process(["/bin/true"], ENVIRONMENT))
        require(agent.wait(idle, name) == 0, "an exec failed")
        return time.perf_counter() - start

    return {"create": create, "exec": exec_}


def _waiting_shim_kilobytes(agent: Agent, root: Path) -> dict[str, int]:
    agent.create(_bundle(["/bin/true"]))
    shim = (root / "usr/bin/verbatim-shim").stat()
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if (folder / "exe").stat()[1:3] == shim[1:3]:
                sizes = re.findall(r"(\w+): +(\d+) kB", (folder / "smaps_rollup").read_text())
                return {name: int(size) for name, size in sizes}
        except OSError:
            continue  # Another user's process, or one that has ended.
    raise OSError("cannot see the waiting shim in /proc")


def main() -> int:
    parser = argparse.ArgumentParser(prog="vm-images/shim-bench", description=__doc__)
    parser.add_argument("--runs", type=int, choices=range(1, 100_001), default=1000, metavar="N",
                        help="starts of each kind (default: 1000)")
    options = parser.parse_args()
    print("Agent: a STAND-IN, with the real one's handshake")

    met = True
    with _sandbox(with_shim=False) as (stock, _), _sandbox(with_shim=True) as (shimmed, root):
        without, with_shim = _timers(stock, is_exact=False), _timers(shimmed, is_exact=True)
        for route in without:
            # In turns, so that a noisy machine slows both alike.
            pairs = [(without[route](), with_shim[route]()) for _ in range(options.runs)]
            before, after = (1000 * statistics.median(times) for times in zip(*pairs))
            print(f"{route}: median {before:.2f} ms without the shim and {after:.2f} ms with it: "
                  f"{after - before:.2f} ms added (goal: {GOAL_MILLISECONDS})")
            met &= after - before <= GOAL_MILLISECONDS
        memory = _waiting_shim_kilobytes(shimmed, root)
    print(f"A waiting shim: {memory['Anonymous']} kB of its own (goal: under {GOAL_KILOBYTES}), "
          f"{memory['Rss']} kB with the program's pages, which all shims share")
    return 0 if met and memory["Anonymous"] < GOAL_KILOBYTES else 1


if __name__ == "__main__":
    exit_with("shim-bench", main)
