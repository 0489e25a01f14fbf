"""Asks sev-snp-measure for launch measurements, for tests/verifier/boot_oracle_test.cc.

Each line of input is a question in JSON, with files in hexadecimal, and gets a line of output.
"""

import json
import sys
import tempfile
from pathlib import Path

from sevsnpmeasure import guest, vcpu_types
from sevsnpmeasure.sev_mode import SevMode

with tempfile.TemporaryDirectory() as folder:
    for line in sys.stdin:
        question = json.loads(line)
        paths = {}
        for name in ("firmware", "kernel", "initrd"):
            if question[name] is not None:
                paths[name] = f"{folder}/{name}"
                Path(paths[name]).write_bytes(bytes.fromhex(question[name]))
        print(guest.calc_launch_digest(
            SevMode.SEV_SNP, question["vcpus"], vcpu_types.CPU_SIGS[question["vcpu_type"]],
            paths["firmware"], paths.get("kernel"), paths.get("initrd"), question["cmdline"],
            question["guest_features"]).hex())
