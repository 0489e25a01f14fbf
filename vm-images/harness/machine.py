"""Boots a guest under QEMU: software emulation, and no network."""

import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from . import image, policies
from .agent import PATIENCE_SECONDS, Agent
from .overlay import as_initrd, as_tarball, make_overlay
from .project import SIMULATED_TEE_SHIM, Failure, output_of

KERNEL_OPTIONS = ("console=ttyS0 quiet panic=-1 rdinit=/preinit cgroup_no_v1=all mitigations=off "
                  "systemd.unified_cgroup_hierarchy=1 systemd.unit=kata-agent.service "
                  "agent.server_addr=unix:///run/agent.sock agent.log=error")


class PoweredOff(Failure):
    """The guest stopped."""


@dataclass
class Setup:
    """By default, an honest host and a guest with the shim and a SIMULATED TEE."""

    agent: Path
    shim: Path | None = SIMULATED_TEE_SHIM
    with_systemd: bool = False
    insecure_no_tee: bool = False
    disks: list[bytes] = field(default_factory=lambda: [policies.disk("measured")])
    launch_field: bytes = field(
        default_factory=lambda: policies.launch_field(policies.disk("measured")))
    files: dict[str, str | bytes] = field(default_factory=dict)
    programs: list[str] = field(default_factory=list)

    def initrd(self) -> bytes:
        tree = image.guest(self.agent, self.with_systemd)
        tree.file("/simulated/launch-field", self.launch_field)
        for path, text in self.files.items():
            tree.file(path, text, 0o755)
        for name in self.programs:
            image.add_program(tree, image.find_program(name), f"/bin/{name}")
        if self.shim is None:
            return tree.cpio()
        # As an image builder adds it: unpacked into a root, or appended to an initrd.
        overlay = make_overlay(self.shim, self.insecure_no_tee, image.agent_version(self.agent))
        if not self.with_systemd:
            return tree.cpio() + as_initrd(overlay)
        tree.unpack(output_of("zstd", "--decompress", given=as_tarball(overlay)))
        return tree.cpio()


class Guest:
    def __init__(self, folder: Path, shell: socket.socket, rpc: socket.socket) -> None:
        self._console = folder / "console"
        self._shell = shell
        self._rpc = rpc
        shell.settimeout(PATIENCE_SECONDS)

    def console(self) -> str:
        return self._console.read_text(errors="replace")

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

    def connect(self) -> Agent:
        self.sh("until [ -S /run/agent.sock ]; do sleep 0.05; done\n"
                "socat -b65536 OPEN:/dev/vport0p2 "
                "UNIX-CONNECT:/run/agent.sock,retry=50,interval=0.1 < /dev/null &")
        return Agent(self._rpc)


@contextmanager
def boot(setup: Setup) -> Iterator[Guest]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="verbatim-vm-")))
        (folder / "initrd").write_bytes(setup.initrd())
        command = ["qemu-system-x86_64", "-accel", "tcg", "-M", "q35", "-m", "1024", "-nodefaults",
                   "-nic", "none", "-display", "none", "-no-reboot", "-serial", "file:console",
                   "-kernel", str(next(image.debian_kernel().glob("boot/vmlinuz-*"))),
                   "-initrd", "initrd", "-append", KERNEL_OPTIONS, "-device", "virtio-serial-pci"]
        pairs = [socket.socketpair() for _ in range(2)]
        for port, (ours, theirs) in enumerate(pairs, 1):
            stack.enter_context(ours)
            command += ["-chardev", f"socket,id=port{port},fd={theirs.fileno()}",
                        "-device", f"virtserialport,chardev=port{port},nr={port}"]
        for number, content in enumerate(setup.disks):
            (folder / f"disk{number}").write_bytes(content)
            command += ["-drive", f"file=disk{number},format=raw,if=none,id=disk{number}",
                        "-device", f"virtio-blk-pci,drive=disk{number}"]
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
