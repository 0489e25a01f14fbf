"""Boots a guest under QEMU: software emulation, and no network."""

import os
import socket
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Callable, Iterable, Iterator, TypeVar

from . import image
from .agent import PATIENCE_SECONDS, Agent
from .project import Failure
from .setup import Media, Setup

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0))
_FREE_CORES = threading.Semaphore(CORES)

# With a root disk, the shell is outside the guest's root.
SOCKET = "/proc/1/root/run/agent.sock"
KERNEL_OPTIONS = ("console=ttyS0 quiet panic=-1 rdinit=/preinit cgroup_no_v1=all mitigations=off "
                  "systemd.unified_cgroup_hierarchy=1 systemd.unit=kata-agent.service "
                  "agent.server_addr=unix:///run/agent.sock agent.log=error")


class PoweredOff(Failure):
    """The guest stopped."""


def side_by_side(action: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """However many threads boot guests, no more run than there are cores."""
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(action, items))


class Guest:
    def __init__(self, folder: Path, shell: socket.socket, rpc: socket.socket) -> None:
        self.folder = folder
        self._shell = shell
        self._rpc = rpc
        shell.settimeout(PATIENCE_SECONDS)

    def console(self) -> str:
        return (self.folder / "console").read_text(errors="replace")

    def sh(self, script: str) -> str:
        """Runs a script in the guest, beside the agent, and returns its output."""
        end = b"-- end of output --\n"
        output = b""
        try:
            self._shell.sendall(f"{{\n{script}\n}}; echo '{end.decode().strip()}'\n".encode())
            while not output.endswith(end):
                part = self._shell.recv(65536)
                if not part:
                    raise ConnectionError
                output += part
        except ConnectionError:
            raise PoweredOff(f"the guest powered off: {self.console()[-600:]!a}") from None
        except TimeoutError:
            raise Failure(f"the guest hangs: {self.console()[-600:]!a}") from None
        return output.removesuffix(end).decode(errors="replace")

    def processes(self) -> set[int]:
        """Zombies too, but not the kernel's threads, nor what the shell runs."""
        listing = self.sh("echo $$; cat /proc/[0-9]*/stat 2> /dev/null").splitlines()
        excluded = {"2", listing[0]}
        rows = [(line.split()[0], line.rpartition(")")[2].split()[1]) for line in listing[1:]]
        return {int(pid) for pid, parent in rows if not {pid, parent} & excluded}

    def wait_for_processes(self, expected: set[int]) -> None:
        deadline = time.monotonic() + 20
        while left := self.processes() - expected:
            if time.monotonic() > deadline:
                raise Failure(f"processes {sorted(left)} are left behind: {self.sh('ps')[-400:]!a}")

    def descriptors(self) -> int:
        """Of all that processes() lists."""
        folders = " ".join(f"/proc/{pid}/fd/*" for pid in self.processes())
        return len(self.sh(f"echo {folders}").split())

    def serves(self) -> bool:
        """False once the guest is off, or has had nothing to do for three seconds."""
        try:
            return "serves" in self.sh(f"""
                idle=0
                until [ -S {SOCKET} ] || [ $idle = 15 ]; do
                  sleep 0.2
                  busy=$(grep -Ec '^procs_(running 1|blocked 0)$' /proc/stat)
                  [ $busy = 2 ] && idle=$((idle + 1)) || idle=0
                done
                [ -S {SOCKET} ] && echo serves""")
        except PoweredOff:
            return False

    def connect(self) -> Agent:
        self.sh(f"until [ -S {SOCKET} ]; do sleep 0.05; done\n"
                "socat -b65536 OPEN:/dev/vport0p2 "
                f"UNIX-CONNECT:{SOCKET},retry=50,interval=0.1 < /dev/null &")
        return Agent(self._rpc)


def _drive(name: str, file: str) -> list[str]:
    return ["-drive", f"{file},if=none,id={name}", "-device", f"virtio-blk-pci,drive={name}"]


def _root_drive(disk: Path, failing_sector: int | None, folder: Path) -> list[str]:
    rules = "" if failing_sector is None else (
        f'[inject-error]\nevent = "read_aio"\nerrno = "5"\nsector = "{failing_sector}"\n')
    (folder / "blkdebug").write_text(rules)
    (folder / "root").symlink_to(disk)
    return [*_drive("root", "file=blkdebug:blkdebug:root,format=raw,readonly=on,rerror=report"),
            "-trace", "enable=virtio_blk_handle_read,file=reads"]


@contextmanager
def boot(setup: Setup, media: Media | None = None,
         failing_sector: int | None = None) -> Iterator[Guest]:
    with ExitStack() as stack:
        stack.enter_context(_FREE_CORES)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="verbatim-vm-")))
        media = media or setup.build(folder)
        command = ["qemu-system-x86_64", "-accel", "tcg", "-M", "q35", "-m", str(setup.megabytes),
                   "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
                   "-serial", "file:console",
                   "-kernel", str(next(image.debian_kernel().glob("boot/vmlinuz-*"))),
                   "-initrd", str(media.initrd), "-append", KERNEL_OPTIONS,
                   "-device", "virtio-serial-pci"]
        pairs = [socket.socketpair() for _ in range(2)]
        for port, (ours, theirs) in enumerate(pairs, 1):
            stack.enter_context(ours)
            command += ["-chardev", f"socket,id=port{port},fd={theirs.fileno()}",
                        "-device", f"virtserialport,chardev=port{port},nr={port}"]
        if media.root_disk:
            command += _root_drive(media.root_disk, failing_sector, folder)
        for number, content in enumerate(setup.disks):
            (folder / f"disk{number}").write_bytes(content)
            command += _drive(f"disk{number}", f"file=disk{number},format=raw")
        qemu = stack.enter_context(subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL,
            pass_fds=[pair[1].fileno() for pair in pairs]))
        stack.callback(qemu.kill)
        for _, theirs in pairs:
            theirs.close()
        yield Guest(folder, pairs[0][0], pairs[1][0])


@contextmanager
def sandbox(setup: Setup) -> Iterator[tuple[Guest, Agent]]:
    with boot(setup) as guest:
        agent = guest.connect()
        agent.create_sandbox()
        yield guest, agent
