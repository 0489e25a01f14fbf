"""What Kata's runtime starts as QEMU: Debian's, with software emulation and a vhost-user vsock."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

from .vsock import folder_of

# While this exists, a new guest counts its instructions.
COUNTING = Path("/run/count-instructions")
CONSOLE = Path("/run/console.log")
CMDLINE = Path("/run/kernel-cmdline")  # Of the latest guest.
MONITOR = "/run/counting-monitor.sock"


def instructions() -> int:
    """That the counting guest has run so far."""
    with socket.socket(socket.AF_UNIX) as monitor:
        monitor.connect(MONITOR)
        monitor.sendall(b'{"execute": "qmp_capabilities"}{"execute": "query-replay"}')
        line = next(line for line in monitor.makefile() if '"icount"' in line)
    return int(json.loads(line)["return"]["icount"])


def _vsock_device(context_id: str) -> list[str]:
    folder = folder_of(int(context_id))
    folder.mkdir(parents=True)
    # With a larger buffer, a long denial never arrives.
    backend = subprocess.Popen(
        ["vhost-device-vsock", f"--guest-cid={context_id}", f"--socket={folder}/qemu",
         f"--uds-path={folder}/host", "--tx-buffer-size=16384"],
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    (folder / "pid").write_text(str(backend.pid))
    while not (folder / "qemu").exists() and backend.poll() is None:
        time.sleep(0.01)
    return ["vhost-user-vsock-pci,chardev=vsock", "-chardev", f"socket,id=vsock,path={folder}/qemu"]


def _emulated(argument: str) -> list[str]:
    if vsock := re.match(r"vhost-vsock-pci,.*guest-cid=(\d+)", argument):
        return _vsock_device(vsock[1])
    if argument.startswith("socket,") and "console" in argument:
        return [f"{argument},logfile={CONSOLE},logappend=on"]
    # vhost-device-vsock must see the guest's memory.
    if argument.startswith("memory-backend-ram,"):
        return [argument.replace("-ram", "-file", 1) + ",mem-path=/dev/shm,share=on"]
    if "virtio-net-pci" in argument:
        return [argument + ",romfile="]
    return [re.sub(r"^host\b.*", "qemu64", argument).replace("accel=kvm", "accel=tcg")]


if __name__ == "__main__":
    command = ["qemu-system-x86_64", *(new for old in sys.argv[1:] for new in _emulated(old))]
    if "-append" in command:
        CMDLINE.write_text(command[command.index("-append") + 1])
    if COUNTING.exists():
        command += ["-icount", "shift=0", "-qmp", f"unix:{MONITOR},server=on,wait=off"]
    os.execvp(command[0], command)
