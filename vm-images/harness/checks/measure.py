"""`verbatim measure` against what Debian's OVMF and Linux log in a software TPM.

They hash the kernel, its command line and the initrd as they do for TDX's RTMR1 and RTMR2. MRTD,
RTMR0 and SEV-SNP's measurement need hardware.
"""

import base64
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

from ..image import add_busybox, debian_kernel
from ..project import VERBATIM, output_of, require
from ..setup import Setup
from ..tree import Tree

FIRMWARE = "/usr/share/ovmf/OVMF.fd"
CMDLINE = "console=ttyS0 quiet panic=-1"
MEGABYTES = "512"
INIT = """\
#!/bin/sh
mount -t sysfs none /sys
mount -t securityfs none /sys/kernel/security
echo "<$(base64 -w 0 /sys/kernel/security/tpm0/binary_bios_measurements)>"
poweroff -f
"""


def _log_of_boot(kernel: Path, initrd: Path, folder: Path) -> bytes:
    socket = folder / "tpm"
    with subprocess.Popen(["swtpm", "socket", "--tpm2", "--tpmstate", f"dir={folder}",
                           "--ctrl", f"type=unixio,path={socket}"]) as tpm:
        try:
            while not socket.exists() and tpm.poll() is None:
                time.sleep(0.01)
            console = output_of(
                "timeout", "600", "qemu-system-x86_64", "-machine", "q35,accel=tcg",
                "-m", MEGABYTES, "-nodefaults", "-display", "none", "-serial", "stdio",
                "-no-reboot", "-bios", FIRMWARE, "-kernel", kernel, "-initrd", initrd,
                "-append", CMDLINE,
                "-chardev", f"socket,id=tpm,path={socket}",
                "-tpmdev", "emulator,id=tpm,chardev=tpm", "-device", "tpm-tis,tpmdev=tpm")
        finally:
            tpm.kill()
    logs = re.findall(rb"<([A-Za-z0-9+/=]{100,})>", console)
    require(logs, f"the guest printed no log: {console[-600:]!a}")
    return base64.b64decode(logs[0])


def _older() -> list[str]:
    """What the installed QEMU and OVMF need."""
    def is_before(package: str, version: str) -> bool:
        installed = output_of("dpkg-query", "--show", "--showformat=${Version}", package).decode()
        done = subprocess.run(["dpkg", "--compare-versions", installed, "lt", version])
        return done.returncode == 0

    return [f"--older={name}" for name, package, version in (
        ("patched-kernel", "qemu-system-x86", "1:10.2"), ("initrd-suffix", "ovmf", "2025.08"),
    ) if is_before(package, version)]


def predicted_digests(_: Setup) -> str:
    kernel = next(debian_kernel().glob("boot/vmlinuz-*"))
    tree = Tree()
    add_busybox(tree)
    tree.file("/init", INIT, 0o755)
    with tempfile.TemporaryDirectory(prefix="verbatim-") as name:
        initrd = Path(name) / "initrd"
        initrd.write_bytes(tree.cpio())
        log = _log_of_boot(kernel, initrd, Path(name))
        result = json.loads(output_of(
            VERBATIM, "measure", "--tee", "tdx", "--firmware", FIRMWARE, "--kernel", kernel,
            "--initrd", initrd, "--cmdline", CMDLINE, "--memory", MEGABYTES, "--json", *_older()))
    events = json.loads(output_of(VERBATIM, "inspect", "-", "--json", given=log))["events"]
    require(events, "the log has no events")
    for what, digest in (("kernel", result["inputs"]["kernel_digest"]),
                         ("command line", result["cmdline_digest"]),
                         ("initrd", result["inputs"]["initrd_digest"])):
        require(bytes.fromhex(digest) in log, f"the log lacks the {what}'s predicted digest")
    return "OVMF and Linux log the predicted digests of the kernel, the command line and the initrd"
