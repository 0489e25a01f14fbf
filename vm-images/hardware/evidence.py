"""Gets fresh evidence from inside a pod, and has `verbatim verify` judge it."""

import json
import secrets
from pathlib import Path

from .commands import Finished
from .pod import Pod
from .probe import ENABLE_EVIDENCE
from .results import Outcome, Problem, show

# guest-components' api-server-rest, on the guest's own loopback.
ENDPOINT = "http://127.0.0.1:8006/aa/evidence?runtime_data="
FILES = ("nonce.hex", "evidence", "verify.json")


def attest(pod: Pod, verify: list[str], tee: str, folder: Path) -> str:
    nonce_file, evidence_file, result_file = (folder / name for name in FILES)
    # On both TEEs the text of runtime_data becomes REPORT_DATA as it is, neither decoded nor
    # hashed. 64 digits fill the field, and need no encoding that an older server might lack.
    challenge = secrets.token_hex(32)
    nonce = challenge.encode().hex()
    nonce_file.write_text(nonce + "\n")
    try:
        evidence = pod.execute("wget", "-q", "-Y", "off", "-O", "-", ENDPOINT + challenge)
    except Problem as problem:
        raise Problem(problem.outcome, f"no evidence; did the guest boot with {ENABLE_EVIDENCE}?",
                      *problem.lines) from None
    evidence_file.write_bytes(evidence)
    finished = pod.runner.run([*verify, "--json", "--nonce", nonce,
                               "--initdata", str(pod.manifest), str(evidence_file)])
    result_file.write_bytes(finished.stdout)
    return _judge(finished, tee)


def _judge(finished: Finished, tee: str) -> str:
    # Any other exit code, such as a crash's, decides nothing.
    outcome = Outcome(finished.code) if finished.code in list(Outcome) else Outcome.UNDECIDED
    try:
        result = json.loads(finished.stdout)
        verdict, found_tee = show(str(result["verdict"])), show(str(result["tee"]))
        notes = [show("{id}: {result}: {reason}: {message}".format_map(check))
                 for check in result["checks"] if check["result"] != "pass"]
        notes += [show("warning: {message}".format_map(warning))
                  for warning in result.get("warnings", [])]
    except (ValueError, LookupError, TypeError):
        raise Problem(outcome or Outcome.UNDECIDED,
                      f"verbatim verify: {finished.complaint()}") from None
    notes += [show(line) for line in finished.stderr.splitlines()[:10]]
    if outcome != Outcome.PASSED or verdict != "accepted":
        raise Problem(outcome or Outcome.UNDECIDED, f"the evidence is {verdict}", *notes)
    if found_tee != tee:
        raise Problem(Outcome.FAILED, f"the evidence is from {found_tee}, not {tee}")
    if result.get("insecure_trust_root"):
        notes.insert(0, "INSECURE: not under the vendor's root")
    return "; ".join(["the evidence is accepted", *notes])
