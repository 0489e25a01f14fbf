"""Compares two builds on all of ../shared/data: same_output.py OLD-BIN-FOLDER NEW-BIN-FOLDER

Every command that needs no cluster or network runs on every file that it could take. Standard
output, standard error and the exit code must be the same.
"""

import collections
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

DATA = Path(__file__).resolve().parents[3] / "shared/data"
OLD, NEW = (Path(folder).resolve() / "verbatim" for folder in sys.argv[1:])
FILES = sorted(path for path in DATA.rglob("*") if path.is_file())
SIMULATED = [word.replace("@", "cases/verify-allow-all/simulated/") for word in (
    "@report.bin", "--collateral=@collateral", "--expect=@expect.json", "--at=2026-12-26",
    "--insecure-trust-root=@collateral/ark.pem")]


def run(program, words, folder=DATA):
    done = subprocess.run([program, *words], cwd=folder, stdin=subprocess.DEVNULL,
                          capture_output=True)
    # Each classification has a new id.
    return done.returncode, re.sub(rb'"run_id":"[^"]*"', b"", done.stdout), done.stderr


def policy_commands(policy):
    for flags in ([], ["--json"]):
        yield ["digest", policy, *flags]
        yield ["initdata", "show", policy, *flags]
        yield ["audit", policy, *flags]
    yield ["audit", policy, "--sarif", "--fail-on=high"]
    yield ["harden", policy, "-o", "-"]
    yield ["harden", policy, "-o", "-", "--refuse-trimmed", "--json"]
    yield ["initdata", "extract", policy]
    yield ["initdata", "pack", policy]


def request_commands(policy, requests):
    yield ["eval", policy, requests]
    yield ["eval", policy, requests, "--json", "--trace"]
    yield ["run", policy, requests, "--", "/usr/bin/env"]
    yield ["explain", policy, requests]
    yield ["explain", policy, requests, "--json"]


def evidence_commands(evidence, times):
    yield ["inspect", evidence]
    yield ["inspect", evidence, "--json"]
    collateral = ["--cache=/nonexistent", f"--collateral={DATA}/attestation"]
    for time in times:
        yield ["verify", evidence, *collateral, f"--at={time}", "--json"]
        yield ["verify", evidence, *collateral, f"--at={time}",
               "--skip=nonce,measurement,initdata,revocation,tcb"]
    yield ["verify", evidence, *collateral, f"--at={times[0]}", "--skip=nonce,measurement",
           "--azure-vtpm", f"--initdata={DATA}/cases/verify-allow-all/initdata.toml"]


def gate_commands(policies, evidence, work):
    """The old build makes the gates, and both read them."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", work / "key"], check=True)
    (work / "approvers").write_text("approver@example.com " + (work / "key.pub").read_text())
    for index, policy in enumerate(policies):
        gate = work / f"gate-{index}"
        run(OLD, ["gate", "init", gate, "--approvers", work / "approvers"])
        code, out, _ = run(OLD, ["gate", "propose", gate, "pod", policy])
        if code != 0:
            yield ["gate", "propose", gate, "pod", policy]
            continue
        proposal = out.decode().strip()
        yield ["gate", "review", gate, proposal, "--json"]
        if policy.parent.name not in ("verify-allow-all", "initdata"):
            continue
        review = json.loads(run(OLD, ["gate", "review", gate, proposal, "--json"])[1])
        run(OLD, ["gate", "approve", gate, proposal, "--key", work / "key",
                  "--review-digest", review["review_digest"]])
        assert run(OLD, ["gate", "accept", gate, proposal])[0] == 0
        trust = ["--cache=/nonexistent", f"--collateral={DATA}/attestation", "--at=2026-07-15"]
        yield ["verify", *SIMULATED, "--gate", gate]
        yield ["gate", "export", gate, "--json"]
        yield ["gate", "status", gate, f"--evidence={evidence[0]}", *trust]
        yield ["verify", *evidence, "--gate", gate, *trust, "--json"]


def commands(work):
    policies = [path for path in FILES if run(OLD, ["digest", path])[0] == 0]
    evidence = [path for path in FILES if run(OLD, ["inspect", path])[0] != 2]
    for path in FILES:
        yield from policy_commands(path) if path in policies else [["digest", path]]
        if path.suffix in (".yaml", ".json") and "rego-cases" not in path.parts:
            yield ["pss", "check", path, "--json"]
            yield ["pss", "classify", path, "--json"]
    # A folder's logs and messages go with its policies.
    probe = work / "probe.rego"
    rules = run(OLD, ["initdata", "extract", "--key=policy.rego",
                      "manifests/kata-2025-12-initdata-gpu-pod.yaml"])[1]
    probe.write_bytes(rules.split(b"policy_data := {")[0] + b"policy_data := "
                      + (DATA / "probe/policy_data.json").read_bytes())
    for path in FILES:
        if DATA / "probe" in path.parents:
            yield from request_commands(probe, path)
        elif path.suffix in (".jsonl", ".txt") and not path.name.startswith(("qemu", "kernel")):
            for policy in (each for each in policies if each.parent == path.parent):
                yield from request_commands(policy, path)
    for path in evidence:
        yield from evidence_commands(path, ["2026-07-15", "2025-07-01", "2023-07-01"])
    yield from gate_commands(policies, evidence, work)
    yield ["verify", *SIMULATED, "--initdata=cases/verify-allow-all/initdata.toml"]


def main():
    with tempfile.TemporaryDirectory() as work:
        jobs = [(words, DATA) for words in commands(Path(work))]
        jobs += [(json.loads(case.read_text())["command"], case.parent)
                 for case in DATA.glob("cases/*/case.json")]
        counts = collections.Counter()
        with ThreadPoolExecutor(2) as pool:
            results = pool.map(lambda job: (run(OLD, *job), run(NEW, *job)), jobs)
            for (words, _), (old, new) in zip(jobs, results):
                counts[words[0], f"exit {old[0]}" if old == new else "DIFFERENT"] += 1
                if old != new:
                    print("different:", *words)
    for (command, outcome), count in sorted(counts.items()):
        print(f"{count:6} {command}: {outcome}")
    different = sum(count for (_, outcome), count in counts.items() if outcome == "DIFFERENT")
    print(f"{len(jobs)} commands on {len(FILES)} files, {different} different")
    return different != 0


sys.exit(main())
