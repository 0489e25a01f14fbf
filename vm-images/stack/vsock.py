"""Gives Kata's unchanged runtime a vsock on a machine that has no vhost-vsock.

A seccomp filter hands the runtime's vsock calls to this process. It gives the runtime one end of a
socket pair, and joins the other to vhost-device-vsock, which QEMU uses as the guest's device. So no
real vsock of this machine is ever opened.
"""

import errno
import fcntl
import os
import selectors
import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import seccomp  # type: ignore[import]

# Linux's <linux/seccomp.h> and <linux/vhost.h>.
RECEIVE, SEND, ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
CONTINUE = 1
VHOST_VSOCK_SET_GUEST_CID = 0x4008AF60
SOCKADDR_VM = struct.Struct("=H2xII4x")  # Family, port, context id.
CALLS = {seccomp.resolve_syscall(seccomp.Arch(), name): name
         for name in ("socket", "connect", "getsockname", "getpeername")}


def folder_of(context_id: int) -> Path:
    """Has `pid` and `host`, from that guest's vhost-device-vsock."""
    return Path(f"/run/vsock/{context_id}")


class Call(NamedTuple):
    id: int
    process: int
    name: str
    arguments: tuple[int, ...]


def _connect_to_guest(context_id: int, port: int) -> socket.socket:
    folder = folder_of(context_id)
    # A connection before the guest's driver is up would break the device for good.
    if "/dev/shm" not in Path(f"/proc/{(folder / 'pid').read_text()}/maps").read_text():
        raise ConnectionResetError
    guest = socket.socket(socket.AF_UNIX)
    guest.settimeout(2)
    guest.connect(str(folder / "host"))
    guest.sendall(f"CONNECT {port}\n".encode())
    if not guest.recv(64).startswith(b"OK"):
        raise ConnectionResetError
    guest.settimeout(None)
    return guest


def _join(first: socket.socket, second: socket.socket) -> None:
    with first, second, selectors.DefaultSelector() as selector, suppress(OSError):
        selector.register(first, selectors.EVENT_READ, (first, second))
        selector.register(second, selectors.EVENT_READ, (second, first))
        while True:
            for source, target in (key.data for key, _ in selector.select()):
                if not (data := source.recv(65536)):
                    return
                target.sendall(data)


class Interposer:
    def __init__(self, listener: int) -> None:
        self._listener = listener
        self._our_ends: dict[int, socket.socket] = {}  # By the inode of the runtime's end.

    def serve(self) -> None:
        while True:
            with suppress(FileNotFoundError):  # The caller has gone, or was interrupted.
                raw = fcntl.ioctl(self._listener, RECEIVE, bytes(80))
                number, process, name, *arguments = struct.unpack("=QI4xi12x6Q", raw)
                call = Call(number, process, CALLS[name], tuple(arguments))
                threading.Thread(target=self._answer, args=[call], daemon=True).start()

    def _answer(self, call: Call) -> None:
        try:
            result = self._result_of(call)
            answer = (0, 0, CONTINUE) if result is None else (result, 0, 0)
        except OSError:
            answer = (0, -errno.ECONNRESET, 0)
        with suppress(FileNotFoundError):
            fcntl.ioctl(self._listener, SEND, struct.pack("=QqiI", call.id, *answer))

    def _result_of(self, call: Call) -> int | None:
        """None leaves the call to the kernel."""
        if call.name == "socket":
            ours, theirs = socket.socketpair()
            with theirs:
                theirs.setblocking(not call.arguments[1] & socket.SOCK_NONBLOCK)
                self._our_ends[os.fstat(theirs.fileno()).st_ino] = ours
                return fcntl.ioctl(self._listener, ADD_DESCRIPTOR, bytearray(
                    struct.pack("=Q4I", call.id, 0, theirs.fileno(), 0, os.O_CLOEXEC)))
        descriptor = Path(f"/proc/{call.process}/fd/{call.arguments[0]}")
        ours_or_none = self._our_ends.get(descriptor.stat().st_ino) if descriptor.exists() else None
        if ours_or_none is None:
            return None
        with open(f"/proc/{call.process}/mem", "r+b", buffering=0) as memory:
            if call.name != "connect":
                address = SOCKADDR_VM.pack(socket.AF_VSOCK, 0, 0)
                os.pwrite(memory.fileno(), address, call.arguments[1])
                os.pwrite(memory.fileno(), struct.pack("=I", SOCKADDR_VM.size), call.arguments[2])
                return 0
            _, port, context_id = SOCKADDR_VM.unpack(
                os.pread(memory.fileno(), SOCKADDR_VM.size, call.arguments[1]))
        try:
            guest = _connect_to_guest(context_id, port)
        except OSError:
            time.sleep(0.1)  # The runtime tries again at once.
            ours_or_none.close()
            raise
        threading.Thread(target=_join, args=[ours_or_none, guest], daemon=True).start()
        return 0


def start_with_vsock(command: list[str], log: IO[bytes]) -> "subprocess.Popen[bytes]":
    """Call it once. The filter holds for the command and all that it starts."""
    def start() -> "tuple[subprocess.Popen[bytes], int]":
        rules = seccomp.SyscallFilter(seccomp.ALLOW)
        rules.set_attr(seccomp.Attr.CTL_NNP, 0)
        rules.add_rule(seccomp.ERRNO(0), "ioctl",
                       seccomp.Arg(1, seccomp.EQ, VHOST_VSOCK_SET_GUEST_CID))
        rules.add_rule(seccomp.NOTIFY, "socket", seccomp.Arg(0, seccomp.EQ, socket.AF_VSOCK))
        for name in ("connect", "getsockname", "getpeername"):
            rules.add_rule(seccomp.NOTIFY, name)
        rules.load()
        listener = next(int(link.name) for link in Path("/proc/self/fd").iterdir()
                        if link.exists() and "seccomp" in str(link.readlink()))
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log), listener

    # A filter belongs to the thread that loads it.
    with ThreadPoolExecutor(1) as thread:
        process, listener = thread.submit(start).result()
    threading.Thread(target=Interposer(listener).serve, daemon=True).start()
    return process
