"""A MOCK kubectl. It has no cluster: its pods are files, and its evidence is SIMULATED.

The test's launcher calls main() with a folder, where scenario.json says how to behave.
"""

import json
import os
import sys
import time

ENDPOINT = "http://127.0.0.1:8006/aa/evidence?runtime_data="
KATA = "io.katacontainers.config.hypervisor."
HOSTILE = b'\x1b[2J\x00\xff\xef\xbf\xbe]]></failure><a b="&\r\n::error::x ##[error]\xe2\x80\xae'


def load(path):
    with open(path) as file:
        return json.load(file)


def environ(pod, trim):
    entries = ["PATH=/bin", "OTHER=not-for-the-log"]
    for variable in pod["spec"]["containers"][0]["env"]:
        value = variable["value"]
        entries.append(f"{variable['name']}={value.strip() if trim else value}")
    return "".join(entry + "\0" for entry in entries).encode()


def evidence(pod, runtime_data, scenario):
    """What the host, the attestation agent and the firmware would make of this pod."""
    import base64
    import hashlib
    import subprocess
    import zlib

    annotations = pod["metadata"]["annotations"]
    if "agent.guest_components_rest_api=attestation" not in annotations[KATA + "kernel_params"]:
        sys.exit("MOCK wget: server returned error: HTTP/1.1 404 Not Found")
    document = zlib.decompress(base64.b64decode(annotations[KATA + "cc_init_data"]), wbits=31)
    if scenario.get("other_policy"):
        document += b"\n"
    with open(scenario["report"], "rb") as file:
        report = bytearray(file.read(0x2A0))
    if not scenario.get("stale"):
        report[0x50:0x90] = runtime_data.encode().ljust(64, b"\0")
    report[0xC0:0xE0] = hashlib.sha256(document).digest()
    der = subprocess.run(["openssl", "dgst", "-sha384", "-sign", scenario["key"]],
                         input=report, stdout=subprocess.PIPE, check=True).stdout
    r, s = der[4:4 + der[3]], der[6 + der[3]:]
    for integer in (r, s):
        report += integer[::-1].ljust(72, b"\0")
    return report.ljust(0x4A0, b"\0")


def main(folder):
    scenario = load(f"{folder}/scenario.json")
    with open(f"{folder}/calls.jsonl", "a") as log:
        log.write(json.dumps(sys.argv[1:]) + "\n")
    arguments = sys.argv[1:]
    while arguments[0].startswith(("--context=", "--namespace=")):
        arguments.pop(0)
    verb = arguments[0]
    if verb == "get":
        sys.stdout.buffer.write(b"Warning MOCK: no such runtime handler " + HOSTILE)
        return
    if verb == "create":
        pod = json.load(sys.stdin)
        with open(f"{folder}/pods/{pod['metadata']['name']}", "x") as file:
            json.dump(pod, file)
    else:
        path = f"{folder}/pods/{arguments[1].removeprefix('pod/')}"
        if verb == "delete" and "--ignore-not-found" in arguments and not os.path.exists(path):
            return
        pod = load(path)

    step = verb
    if verb == "exec":
        command = arguments[arguments.index("--") + 1:]
        step = "evidence" if command[0] == "wget" else {
            "cat /proc/1/environ": "container", "cat /proc/self/environ": "exec",
        }[" ".join(command)]
    group = "kata" if "runtimeClassName" in pod["spec"] else "runc"
    fault = scenario["faults"].get(f"{group} {step}")

    write = sys.stdout.buffer.write
    if fault == "terminate":
        os.kill(os.getppid(), 15)
    if fault in ("hang", "terminate"):
        time.sleep(60)
    elif fault == "refuse":
        sys.stderr.buffer.write(b"MOCK kubectl refuses: " + HOSTILE)
        sys.exit(1)
    elif fault == "flood":
        for _ in range(1024):
            write(b"x" * 65536)
    elif fault == "garbage":
        write(HOSTILE)
    elif fault == "hostile value":
        write(environ(pod, False).replace(b"a \n b", HOSTILE.replace(b"\0", b"")))
    elif fault == "repeat":
        write(environ(pod, False) + b"T_INNER=other\0")
    elif step in ("container", "exec"):
        write(environ(pod, fault == "trim"))
    elif step == "evidence":
        assert command[-1].startswith(ENDPOINT)
        write(evidence(pod, command[-1].removeprefix(ENDPOINT), scenario))
    elif step == "delete":
        os.remove(path)
    else:
        assert step in ("create", "wait")
