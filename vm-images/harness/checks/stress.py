"""Many processes at once, and a shim that dies or fails at the worst moments."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ..agent import SHOW_ENVIRONMENT, Refused, bundle, process, refusal
from ..machine import Guest, sandbox
from ..policies import PROBE
from ..project import require
from ..setup import Setup

EXECS = 2000
AT_ONCE = 50
EXACT = [*PROBE, "HOME=/home"]
# Leaves its mark even if the agent has lost track of it.
RECORD_ENVIRONMENT = ["/bin/cp", "/proc/self/environ", "/out/ran"]


def many_execs(setup: Setup) -> str:
    with sandbox(setup) as (guest, agent):
        container = agent.start_idle()

        def is_exact(number: int) -> bool:
            entries = [f"NUMBER= {number}\n", *EXACT]
            return agent.exec(container, process(SHOW_ENVIRONMENT, entries)).entries() == entries

        processes, descriptors = guest.processes(), guest.descriptors()
        with ThreadPoolExecutor(AT_ONCE) as pool:
            exact = sum(pool.map(is_exact, range(EXECS)))
        require(exact == EXECS, f"only {exact} of {EXECS} were exact")
        guest.wait_for_processes(processes)
        left = guest.descriptors() - descriptors
        require(left <= 0, f"{left} descriptors are left behind")
    return f"{EXECS} execs, {AT_ONCE} at a time, are exact and leave no process or descriptor"


def _has_run(guest: Guest) -> bool:
    """Fails if a program ran, and with other bytes than EXACT."""
    recorded = guest.sh("[ -e /out/ran ] && echo ran && cat /out/ran; rm -f /out/ran")
    require(recorded in ("", "ran\n" + "\0".join(EXACT) + "\0"), f"a program ran with {recorded!a}")
    return bool(recorded)


def killed_at_every_step(setup: Setup) -> str:
    """A step is a read, a write or a ptrace call. The sweep ends when the shim outlives it."""
    steps = {}
    with sandbox(setup) as (guest, agent):
        for route, run in agent.routes().items():
            for step in itertools.count(1):
                before = guest.processes()
                guest.sh(f"echo {step} > /simulated/die-at-step")
                with suppress(Refused):
                    run(process(RECORD_ENVIRONMENT, EXACT))
                guest.wait_for_processes(before)
                if _has_run(guest):
                    break
                require(step < 200, f"{route} never succeeds")
            steps[route] = step - 1
            require(steps[route] > 20, f"the shim died only {steps[route]} times during {route}")
    return (f"killed at {steps['create']} steps of create and {steps['exec']} of exec: "
            "nothing ran, and nothing hung")


def faults(setup: Setup) -> str:
    with sandbox(setup) as (guest, agent):
        routes = agent.routes()
        request = process(RECORD_ENVIRONMENT, EXACT)

        before = guest.processes()
        container = agent.create(bundle(request))
        # The shim is older than the process that it holds.
        guest.sh(f"kill -KILL {min(guest.processes() - before)}")
        guest.wait_for_processes(before)
        refusal(lambda: agent.start(container))

        guest.sh("echo 1 > /simulated/lose-the-write")
        cause = "the environment that the kernel reports is not the approved one"
        require(cause in refusal(lambda: routes["exec"](request)), "exec does not give the cause")
        code, _, err = routes["create"](request)
        require(code != 0 and cause in err.decode(), f"create ended with {code}, {err!a}")
        require(not _has_run(guest), "a program ran after the fault")
    return "a lost write is caught by the read-back; a start without the shim fails at once"
