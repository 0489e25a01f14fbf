"""Awkward environments: exact, refused with their cause, and the same as under runc."""

import json
import shlex
import sys
from dataclasses import replace

from ..agent import PATH, SHOW_ENVIRONMENT, Outcome, bundle, process, refusal
from ..image import Init
from ..machine import Guest, sandbox
from ..policies import PROBE
from ..project import require
from ..protobuf import Json
from ..setup import Setup

HOME = "HOME=/home"
LONGEST_ENTRY = 131_071
SPACES = [chr(code) for code in range(sys.maxunicode) if chr(code).isspace()]

ENVIRONMENTS = {
    "the probe": PROBE,
    "every whitespace": [f"{space}N{ord(space)}{space}={space}v{space}" for space in SPACES],
    "names that the trim would merge": ["A=1", "A =2", " A=3", " =4", "\n=5"],
    "a PEM key": ["KEY=-----BEGIN KEY-----\r\nAAAA\r\n-----END KEY-----\r\n"],
    "values that look like masks": ["A=\x1f", "B=\x0f \x0f", "C= \x1f", "D=", "E== "],
    "the longest entries": [f"L{n}=".ljust(LONGEST_ENTRY) for n in range(4)],
    "2,000 variables": [f"V{n}= {n}\n" for n in range(2000)],
}

SECRET = "hunter2"
UNDELIVERABLE = {
    "entry 2 contains a NUL byte": process(SHOW_ENVIRONMENT, [PATH, f"A={SECRET}\0"]),
    "entry 2 has an empty name": process(SHOW_ENVIRONMENT, [PATH, f"={SECRET}"]),
    "entry 1 is 131072 bytes long": process(["/bin/true"], [f"A={SECRET}".ljust(131_072, "x")]),
    "whitespace's mask": process(SHOW_ENVIRONMENT, [f"A ={SECRET}", f"A\x1f={SECRET}"]),
    "argument 2 contains a NUL byte": process(["/bin/echo", f"{SECRET}\0"]),
}


def awkward_environments(setup: Setup) -> str:
    with sandbox(setup) as (guest, agent):
        for route, run in agent.routes().items():
            for name, entries in ENVIRONMENTS.items():
                got = run(process(SHOW_ENVIRONMENT, [*entries, HOME])).entries()
                require(got == [*entries, HOME], f"{route} changed {name}")
            got = run(process(SHOW_ENVIRONMENT, ["A=1", HOME, "A=2 "])).entries()
            require(got == ["A=2 ", HOME], f"{route} made {got!a} of a repeated name")
            for cause, request in UNDELIVERABLE.items():
                error = refusal(lambda: run(request))
                require(cause in error, f"{route} was refused without {cause!r}: {error}")
                require(SECRET not in error + guest.console(), f"{route} gave away a value")
            error = refusal(lambda: run(process(SHOW_ENVIRONMENT, [PROBE[0].strip()])))
            require("blocked by policy" in error, f"the policy is not in force: {error}")
    return (f"{len(ENVIRONMENTS) + 1} are exact and {len(UNDELIVERABLE)} are refused with the "
            "cause and no value, for create and exec")


def _hook(stage: str) -> Json:
    return {"path": "/bin/cp", "args": ["/bin/cp", "/proc/self/environ", f"/out/{stage}"],
            "env": [f"STAGE= {stage}\n", " =blank"]}


def hooks(setup: Setup) -> str:
    stages = ["createContainer", "startContainer"]
    with sandbox(setup) as (guest, agent):
        spec = bundle(process(SHOW_ENVIRONMENT, [*PROBE, HOME]),
                      hooks={stage: [_hook(stage)] for stage in stages})
        require(agent.run(spec).entries() == [*PROBE, HOME], "hooks changed the environment")
        for stage in stages:
            got = Outcome(0, guest.sh(f"cat /out/{stage}").encode()).entries()
            require(got == _hook(stage)["env"], f"the {stage} hook got {got!a}")
    return "createContainer and startContainer hooks get exact bytes"


def _with_runc(guest: Guest, command: str) -> list[str]:
    # A container's output would keep the shell's port open, so it goes to a file.
    output = guest.sh(f"runc {command} < /dev/null > /tmp/output 2>&1; cat /tmp/output")
    return Outcome(0, output.encode()).entries()


def same_as_runc(setup: Setup) -> str:
    # With the last two, HOME is added: from /etc/passwd, and for an unknown user.
    requests = {name: process(SHOW_ENVIRONMENT, [*entries, HOME])
                for name, entries in ENVIRONMENTS.items()}
    requests |= {f"user {uid}": process(SHOW_ENVIRONMENT, PROBE, user={"uid": uid, "gid": 0})
                 for uid in (1000, 1234)}
    linux = {"namespaces": [{"type": "mount"}, {"type": "pid"}]}
    files: dict[str, str | bytes] = {
        "/bundles/idle/config.json": json.dumps(bundle(process(["/bin/sleep", "3600"]), linux))}
    for name, request in requests.items():
        files[f"/bundles/{name}/config.json"] = json.dumps(bundle(request, linux))
        files[f"/bundles/{name}/process.json"] = json.dumps(request)

    # runc cannot pivot out of an initrd, so this guest is the one that switches its root.
    setup = replace(setup, init=Init.SYSTEMD, programs=["runc"], files=files)
    with sandbox(setup) as (guest, agent):
        routes = agent.routes()
        guest.sh("runc run --detach --bundle /bundles/idle idle < /dev/null > /dev/console 2>&1")
        for name, request in requests.items():
            folder = shlex.quote(f"/bundles/{name}")
            commands = {"create": f"run --bundle {folder} one",
                        "exec": f"exec --process {folder}/process.json idle"}
            for route, run in routes.items():
                require(run(request).entries() == _with_runc(guest, commands[route]),
                        f"{route} of {name} differs from runc")
    return f"{len(requests)} bundles give the same environment, for create and exec"
