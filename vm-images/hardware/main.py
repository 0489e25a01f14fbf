"""The test from start to end."""

import secrets
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import evidence, probe
from .commands import Runner
from .options import parse
from .pod import Pod
from .results import Case, Outcome, Problem, Results, show

Steps = dict[str, Callable[[], str]]


def _flags(options: Namespace, *names: str) -> list[str]:
    flags = []
    for name in names:
        given = getattr(options, name.replace("-", "_"))
        for value in given if isinstance(given, list) else [given]:
            if value is not None:
                flags.append(f"--{name}={value}")
    return flags


def _pack_initdata(runner: Runner, options: Namespace) -> str:
    policy = options.output / "policy.rego"
    policy.write_bytes(probe.policy())
    # With its key spelled out, a path may contain "=".
    files = [f"--file={Path(path).name}={path}" for path in options.initdata_file]
    packed = runner.run([options.verbatim, "initdata", "pack", str(policy), *files])
    if packed.code != 0:
        raise Problem(Outcome.UNREADABLE, f"verbatim initdata pack: {packed.complaint()}")
    return packed.stdout.decode("ascii", errors="replace")


def _plan_pod(runner: Runner, options: Namespace, group: str, runtime_class: str | None,
              annotations: dict[str, str]) -> Pod:
    # Random, so that cleaning up cannot hit another run's pod.
    name = f"verbatim-probe-{group}-{secrets.token_hex(6)}"
    manifest = options.output / f"{group}-pod.json"
    manifest.write_bytes(probe.manifest(name, options.image, runtime_class, annotations))
    return Pod(runner, [options.kubectl, *_flags(options, "context", "namespace")], name, manifest)


def _environment_steps(pod: Pod, trimmed: bool) -> Steps:
    def read(process: str) -> str:
        environ = pod.execute("cat", f"/proc/{process}/environ")
        probe.compare(environ, probe.TRIMMED if trimmed else probe.VALUES)
        return "the values are TRIMMED, as expected" if trimmed else "all values are exact"

    return {"container": partial(read, "1"), "exec": partial(read, "self")}


def _test_pod(results: Results, group: str, pod: Pod, steps: Steps) -> None:
    try:
        started = results.check(group, "start", pod.start)
        for name, step in steps.items():
            if started:
                results.check(group, name, step)
            else:
                results.add(Case(group, name, Outcome.UNDECIDED, ("the pod did not start",), 0))
    finally:
        # Even after a failed create: the request may have reached the cluster.
        results.check(group, "cleanup", pod.delete)


def _test(options: Namespace, results: Results) -> None:
    runner = Runner(options.timeout)
    annotations = {probe.KERNEL_PARAMS: probe.ENABLE_EVIDENCE, **dict(options.annotation),
                   probe.INITDATA: _pack_initdata(runner, options)}
    runc = _plan_pod(runner, options, "runc", None, {})
    kata = _plan_pod(runner, options, "kata", options.runtime_class, annotations)
    verify = [options.verbatim, "verify", *_flags(
        options, "measurement", "expect", "collateral", "skip", "insecure-trust-root")]

    _test_pod(results, "runc", runc, _environment_steps(runc, trimmed=False))
    _test_pod(results, "kata", kata, {
        **_environment_steps(kata, options.expect_trim),
        "evidence": partial(evidence.attest, kata, verify, options.tee, options.output),
    })


def main() -> int:
    options = parse()
    results = Results({
        "tee": options.tee,
        "runtime_class": options.runtime_class,
        "image": options.image,
        "expected": "trimmed" if options.expect_trim else "exact",
        "insecure_trust_root": "true" if options.insecure_trust_root else "false",
    })
    junit = options.output / "junit.xml"
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        # An earlier run's results must not pass for this one's.
        for name in (junit.name, *evidence.FILES):
            (options.output / name).unlink(missing_ok=True)
        try:
            _test(options, results)
        except Problem as problem:
            results.add(Case("kata", "initdata", problem.outcome, problem.lines, 0))
        junit.write_bytes(results.junit())
    except OSError as error:
        print(f"hardware-test: {show(str(error))}", file=sys.stderr)
        return Outcome.UNREADABLE
    return results.outcome()
