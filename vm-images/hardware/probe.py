"""The probe: its six values, its policy, its pod, and the comparison of what arrived."""

import json
from pathlib import Path

from .results import Outcome, Problem, show

VALUES = {
    "T_TRAILING_NL": "value\n",
    "T_TRAILING_SPACES": "value   ",
    "T_LEADING_WS": " \t lead",
    "T_ONLY_WS": " \n ",
    "T_UNICODE_WS": "\u00a0nbsp\u2003",
    "T_INNER": "a \n b",
}
# For these characters, Python's strip() and the agent's trim() agree.
TRIMMED = {name: value.strip() for name, value in VALUES.items()}

CONTAINER = "probe"
INITDATA = "io.katacontainers.config.hypervisor.cc_init_data"
KERNEL_PARAMS = "io.katacontainers.config.hypervisor.kernel_params"
# By default the guest's REST server gives out resources, but no evidence.
ENABLE_EVIDENCE = "agent.guest_components_rest_api=attestation"
LIFETIME_SECONDS = 3600


def policy() -> bytes:
    entries = "".join(f"\t{json.dumps(f'{name}={value}')},\n" for name, value in VALUES.items())
    rules = Path(__file__).with_name("policy.rego").read_bytes()
    return rules + f"\napproved := {{\n{entries}}}\n".encode()


def manifest(name: str, image: str, runtime_class: str | None,
             annotations: dict[str, str]) -> bytes:
    spec: dict[str, object] = {
        "restartPolicy": "Never",
        # Stops the pod even if this script is killed before it can delete it.
        "activeDeadlineSeconds": LIFETIME_SECONDS,
        "terminationGracePeriodSeconds": 1,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "containers": [{
            "name": CONTAINER,
            "image": image,
            # No shell in between: process 1 holds the very block that the runtime made.
            "command": ["sleep", str(LIFETIME_SECONDS)],
            "env": [{"name": key, "value": value} for key, value in VALUES.items()],
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": 65534,
                "runAsGroup": 65534,
                "allowPrivilegeEscalation": False,
                "capabilities": {"drop": ["ALL"]},
                "seccompProfile": {"type": "RuntimeDefault"},
            },
        }],
    }
    if runtime_class is not None:
        spec["runtimeClassName"] = runtime_class
    metadata = {
        "name": name,
        "labels": {"app.kubernetes.io/name": "verbatim-probe"},
        "annotations": annotations,
    }
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
    return json.dumps(pod, indent=2).encode() + b"\n"


def compare(environ: bytes, expected: dict[str, str]) -> None:
    """Raises unless each name is there once, with its value. Other variables are never shown."""
    if not environ.endswith(b"\0"):
        raise Problem(Outcome.UNDECIDED,
                      f"the {len(environ)} bytes that came back are not a whole environment")
    entries = environ.split(b"\0")
    differences = []
    for name, value in expected.items():
        prefix = f"{name}=".encode()
        found = [entry.removeprefix(prefix) for entry in entries if entry.startswith(prefix)]
        if found == [value.encode()]:
            continue
        got = f'"{show(found[0], 80)}"' if len(found) == 1 else f"{len(found)} entries"
        differences.append(f'{name}: expected "{show(value)}", got {got}')
    if differences:
        raise Problem(Outcome.FAILED, f"{len(differences)} of {len(expected)} values differ",
                      *differences)
