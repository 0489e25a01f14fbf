"""Nothing but the environment changes: the same requests without and with the shim."""

import errno
import re
import signal
from dataclasses import replace
from typing import Callable, NamedTuple

from ..agent import Agent, Outcome, Refused, bundle, process
from ..machine import Guest, sandbox, side_by_side
from ..project import require
from ..protobuf import Json
from ..setup import Setup

STATUS = "/proc/self/status"
USER = {"uid": 1000, "gid": 1000, "additionalGids": [20, 30]}
BIND = ["CAP_NET_BIND_SERVICE"]
ALL_SETS = {"bounding": [*BIND, "CAP_KILL", "CAP_CHOWN"], "permitted": [*BIND, "CAP_KILL"],
            "effective": BIND, "inheritable": [*BIND, "CAP_KILL"], "ambient": BIND}
# The last two would otherwise follow the guest's free memory, and so the size of its initrd.
LIMITS = [{"type": f"RLIMIT_{name}", "hard": 99, "soft": 88}
          for name in ("NOFILE", "NPROC", "SIGPENDING")]
MAPPING = [{"hostID": 100_000, "containerID": 0, "size": 65_536}]
NO_MKDIR_OR_PTRACE = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [
    {"names": ["mkdir", "mkdirat", "ptrace", "pread64"], "action": "SCMP_ACT_ERRNO",
     "errnoRet": errno.EPERM}]}

# Lines of a process's status that vary from run to run.
VARYING = re.compile(r"(?m)^(Vm\w+|Rss\w+|\w*ctxt_switches|SigQ):.*\n")


class Case(NamedTuple):
    request: Json
    shows: str  # A pattern that proves that the case reached what it is about.
    linux: Json = {}
    more: Json = {}


def _shell(script: str, **more: object) -> Json:
    return process(["/bin/sh", "-c", script], None, **more)


def _status(program: str, **more: object) -> Json:
    return process([program, STATUS], None, **more)


def _hook(stage: str, program: str = "") -> list[Json]:
    script = program or f"echo {stage} $(grep -E 'TracerPid|SigBlk|SigIgn' {STATUS}) >> /out/hooks"
    return [{"path": "/bin/sh", "args": ["sh", "-c", script], "env": ["PATH=/bin"]}]


CASES = {
    "ids": Case(_status("/bin/cat", user=USER), r"Uid:\t1000.*Groups:\t20 30"),
    "capability sets": Case(_status("/bin/cat", user=USER, capabilities=ALL_SETS),
                            r"CapInh:\t0+420.*CapBnd:\t0+421\nCapAmb:\t0+400"),
    "no_new_privs": Case(_status("/bin/cat", noNewPrivileges=True), r"NoNewPrivs:\t1"),
    "seccomp": Case(_shell(f"mkdir /tmp/x; cat {STATUS}"), r"Seccomp_filters:\t1.*not permitted",
                    {"seccomp": NO_MKDIR_OR_PTRACE}),
    "seccomp and no_new_privs": Case(_status("/bin/cat", noNewPrivileges=True), r"Seccomp:\t2",
                                     {"seccomp": NO_MKDIR_OR_PTRACE}),
    "file capabilities": Case(_status("/capable/cat", user=USER, capabilities={"bounding": BIND}),
                              r"Uid:\t1000.*CapEff:\t0+400"),
    "file capabilities and no_new_privs": Case(
        _status("/capable/cat", user=USER, capabilities=ALL_SETS, noNewPrivileges=True),
        r"CapEff:\t0+400.*CapAmb:\t0+\n"),
    "setuid": Case(_status("/setuid/cat", user=USER), r"Uid:\t1000\t0\t0"),
    "setuid and no_new_privs": Case(_status("/setuid/cat", user=USER, noNewPrivileges=True),
                                    r"Uid:\t1000\t1000"),
    "descriptors": Case(process(["/bin/ls", "/proc/self/fd"]), r"0\n1\n2\n"),
    "limits": Case(_shell("cat /proc/self/limits /proc/self/oom_score_adj", oomScoreAdj=7,
                          rlimits=LIMITS), r"open files +88 +99.*\n7\n"),
    "terminal": Case(
        _shell("test -t 0 && test -t 1 && echo terminal; cut -d' ' -f5-8 /proc/$$/stat",
               terminal=True), r"terminal\r\n"),
    "user namespace": Case(
        # Without the process's number in the guest, where each shim takes one. It also names the
        # process's group and session.
        process(["/bin/grep", "-Evih", "^(ns)?(tgid|pid|pgid|sid)", "/proc/self/uid_map", STATUS]),
        r"0 +100000 +65536",
        {"namespaces": [{"type": "mount"}, {"type": "user"}],
         "uidMappings": MAPPING, "gidMappings": MAPPING},
        # The agent makes the pid namespace first, so the new user may not mount a /proc.
        {"mounts": [{"destination": path, "source": path, "type": "bind", "options": ["rbind"]}
                    for path in ("/proc", "/dev")]}),
    "cgroups": Case(
        process(["/bin/cat", "/proc/self/cgroup", "/sys/memory.max", "/sys/pids.current"]),
        r"0::/\n67108864\n[12]\n",
        {"cgroupsPath": "/parity", "resources": {"memory": {"limit": 64 << 20}}},
        {"mounts": [{"destination": "/proc", "source": "proc", "type": "proc"},
                    {"destination": "/dev", "source": "tmpfs", "type": "tmpfs"},
                    {"destination": "/sys", "source": "cgroup", "type": "cgroup2"}]}),
    "hooks": Case(_shell("cat /out/hooks"), r"createContainer.*startContainer", {}, {"hooks": {
        "prestart": _hook("prestart", "echo prestart > /out/hooks"),
        "createContainer": _hook("createContainer"), "startContainer": _hook("startContainer")}}),
    "a failing hook": Case(_shell("cat /out/hooks"), r"failing|refused", {}, {"hooks": {
        "createContainer": _hook("createContainer", "echo failing > /out/hooks; exit 3")}}),
    "exit code": Case(_shell("exit 42"), r"exit 42"),
    "a missing program": Case(process(["/bin/missing"]), r"refused.*not found"),
    "a program that is not one": Case(process(["/etc/passwd"]), r"exit 13|refused"),
    "a script without #!": Case(process(["/script-without-interpreter"]), r"PATH=/bin|exit 8"),
}


def _describe(action: Callable[[], Outcome]) -> str:
    try:
        code, out, err = action()
    except Refused as error:
        return "refused: " + re.sub(r"Stack backtrace.*", "", str(error))
    return VARYING.sub("", f"exit {code}\n{out.decode()}{err.decode()}")


def _exec(agent: Agent, case: Case) -> Outcome:
    # The agent gives an exec its container's limits.
    limits = {key: case.request[key] for key in ("rlimits", "oomScoreAdj") if key in case.request}
    idle = process(["/bin/sleep", "3600"], None, **limits)
    container = agent.create(bundle(idle, case.linux, **case.more))
    try:
        agent.start(container)
        return agent.exec(container, case.request)
    finally:
        agent.remove(container)


def _lifecycles(guest: Guest, agent: Agent) -> dict[str, str]:
    seen = {}
    before = guest.processes()
    agent.remove(agent.create(bundle(process(["/bin/touch", "/out/ran"]))))
    guest.wait_for_processes(before)
    seen["deleted before it starts"] = guest.sh("ls /out/ran 2>&1")

    for number in (signal.SIGKILL, signal.SIGTERM):
        container = agent.create(bundle(_shell("exit 7")))
        agent.signal(container, "", number)
        seen[f"{number.name} before it starts"] = f"exit {agent.wait(container)}"
        agent.remove(container)

    container = agent.create(bundle(_status("/bin/cat")))
    agent.signal(container, "", signal.SIGSTOP)
    agent.signal(container, "", signal.SIGCONT)
    agent.start(container)
    seen["stopped and continued before it starts"] = _describe(lambda: agent.finish(container))

    container = agent.start_idle()
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGUSR1):
        name = agent.begin_exec(container, process(["/bin/sleep", "3600"]))
        agent.signal(container, name, number)
        seen[f"{number.name} to an exec"] = f"exit {agent.wait(container, name)}"
    return seen


def _observe(setup: Setup) -> dict[str, str]:
    with sandbox(setup) as (guest, agent):
        guest.sh("setcap cap_net_bind_service=ep /container/capable/cat")
        seen = {}
        for name, case in CASES.items():
            for route, action in {
                "create": lambda: agent.run(bundle(case.request, case.linux, **case.more)),
                "exec": lambda: _exec(agent, case),
            }.items():
                seen[f"{name}, {route}"] = result = _describe(action)
                require(re.search(case.shows, result, re.S),
                        f"{name}, {route}: {case.shows!r} is not in {result!a}")
        return seen | _lifecycles(guest, agent)


def nothing_else_changes(setup: Setup) -> str:
    stock, shimmed = side_by_side(_observe, [replace(setup, shim=None), setup])
    differences = [f"{name}: {set(stock[name].splitlines()) ^ set(shimmed[name].splitlines())!a}"
                   for name in stock if stock[name] != shimmed[name]]
    require(not differences, "; ".join(differences))
    return f"{len(stock)} comparisons found no difference"
