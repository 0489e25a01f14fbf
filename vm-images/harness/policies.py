"""The policies and init-data of the test guests."""

import json

from hardware.probe import VALUES

from .agent import Agent, Refused
from .project import VERBATIM, output_of

PROBE = [f"{name}={value}" for name, value in VALUES.items()]

ALLOWED = ["CreateSandbox", "ReadStream", "RemoveContainer", "SignalProcess", "StartContainer",
           "WaitProcess"]


def policy(name: str) -> str:
    """Pins every T_ variable to the probe's values, and gives its name when asked for details."""
    return "\n".join([
        "package agent_policy",
        *(f"{kind}Request := true" for kind in ALLOWED),
        *(f"default {kind}Request := false"
          for kind in ("CreateContainer", "ExecProcess", "GuestDetails")),
        "CreateContainerRequest if approved(input.OCI.Process.Env)",
        "ExecProcessRequest if approved(input.process.Env)",
        "approved(env) if every entry in env { allowed(entry) }",
        'allowed(entry) if not startswith(entry, "T_")',
        f"allowed(entry) if entry in {json.dumps(PROBE)}",
        f'GuestDetailsRequest if {{ print("policy-named-{name}-"); false }}',
        "",
    ])


def policy_in_force(agent: Agent) -> str:
    try:
        agent.call("GetGuestDetails")
    except Refused as denial:
        return str(denial).partition("policy-named-")[2].partition("-")[0] or "none"
    return "one that allows everything"


def disk(name: str, algorithm: str = "sha256") -> bytes:
    """An init-data disk with the policy of that name."""
    return output_of(VERBATIM, "initdata", "pack", "-", "--format", "image",
                     "--algorithm", algorithm, given=policy(name).encode())


def launch_field(image: bytes, field: str = "host_data") -> bytes:
    values = json.loads(output_of(VERBATIM, "digest", "-", "--json", given=image))
    return bytes.fromhex(values[field])
