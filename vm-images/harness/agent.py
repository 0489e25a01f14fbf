"""The host's side of kata-agent's ttrpc service."""

import itertools
import queue
import socket
import struct
import threading
from typing import Callable, NamedTuple

from .project import Failure
from .protobuf import Json, decode, encode

PATIENCE_SECONDS = 180
PATH = "PATH=/bin"
SHOW_ENVIRONMENT = ["/bin/cat", "/proc/self/environ"]


class Refused(Failure):
    """The agent answered with an error."""


class Outcome(NamedTuple):
    exit_code: int
    out: bytes
    err: bytes = b""

    def entries(self) -> list[str]:
        """The environment, if the program was SHOW_ENVIRONMENT."""
        if self.exit_code != 0 or not self.out.endswith(b"\0"):
            raise Failure(f"no environment came back: {self!a:.300}")
        return self.out.decode().split("\0")[:-1]


def process(arguments: list[str], environment: list[str] | None = None, **more: object) -> Json:
    return {"args": arguments, "env": [PATH] if environment is None else environment, "cwd": "/",
            "user": {"uid": 0, "gid": 0}, "capabilities": {"bounding": ["CAP_KILL"]}, **more}


def bundle(init: Json, linux: Json | None = None, **more: object) -> Json:
    """An OCI configuration, for the agent and for runc."""
    return {
        "ociVersion": "1.0.2",
        "process": init,
        "root": {"path": "/container"},
        "mounts": [
            {"destination": "/proc", "source": "proc", "type": "proc"},
            {"destination": "/dev", "source": "tmpfs", "type": "tmpfs"},
            {"destination": "/out", "source": "/out", "type": "bind", "options": ["bind"]},
        ],
        "linux": {"namespaces": [{"type": "mount"}], **(linux or {})},
        **more,
    }


def refusal(action: Callable[[], object]) -> str:
    """The error with which the agent must answer."""
    try:
        result = action()
    except Refused as error:
        return str(error)
    raise Failure(f"expected a refusal, got {result!a:.300}")


class Agent:
    """Threads may share one."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self._streams = itertools.count(1, 2)
        self._names = itertools.count(1)
        self._waiting: dict[int, queue.Queue[bytes]] = {}
        threading.Thread(target=self._receive, daemon=True).start()

    def _receive(self) -> None:
        with self._connection.makefile("rb") as stream:
            while len(header := stream.read(10)) == 10:
                size, number = struct.unpack_from(">II", header)
                self._waiting.pop(number).put(stream.read(size))

    def call(self, method: str, message: str = "Target", **values: object) -> dict[int, object]:
        request = encode("Call", {"service": "grpc.AgentService", "method": method,
                                  "payload": encode(message, values)})
        answer: queue.Queue[bytes] = queue.Queue()
        with self._sending:
            number = next(self._streams)
            self._waiting[number] = answer
            self._connection.sendall(struct.pack(">IIBB", len(request), number, 1, 0) + request)
        try:
            response = decode(answer.get(timeout=PATIENCE_SECONDS))
        except queue.Empty:
            raise Failure(f"the agent did not answer {method}") from None
        status = decode(response.get(1, b""))
        if status.get(1):
            raise Refused(ascii(status.get(2, b"").decode(errors="replace"))[1:-1])
        return decode(response.get(2, b""))

    def create_sandbox(self) -> None:
        self.call("CreateSandbox", "CreateSandbox", hostname="guest", sandbox_id="sandbox")

    def create(self, spec: Json) -> str:
        name = f"container{next(self._names)}"
        self.call("CreateContainer", "CreateContainer", container_id=name, exec_id=name, spec=spec)
        return name

    def start(self, container: str) -> None:
        self.call("StartContainer", container_id=container)

    def remove(self, container: str) -> None:
        self.call("RemoveContainer", container_id=container)

    def signal(self, container: str, name: str, number: int) -> None:
        self.call("SignalProcess", container_id=container, exec_id=name, number=number)

    def begin_exec(self, container: str, request: Json) -> str:
        name = f"exec{next(self._names)}"
        self.call("ExecProcess", "ExecProcess",
                  container_id=container, exec_id=name, process=request)
        return name

    def _read_all(self, method: str, container: str, name: str) -> bytes:
        data = b""
        try:
            while part := self.call(method, container_id=container, exec_id=name,
                                    number=32768).get(1):
                assert isinstance(part, bytes)
                data += part
        except Refused:
            pass  # A terminal, and some agents' pipes, end with an error.
        return data

    def wait(self, container: str, name: str = "") -> int:
        code = self.call("WaitProcess", container_id=container, exec_id=name).get(1, 0)
        assert isinstance(code, int)
        return code

    def finish(self, container: str, name: str = "") -> Outcome:
        out = self._read_all("ReadStdout", container, name)
        err = self._read_all("ReadStderr", container, name)
        return Outcome(self.wait(container, name), out, err)

    def run(self, spec: Json) -> Outcome:
        """Creates, starts and removes a container."""
        container = self.create(spec)
        try:
            self.start(container)
            return self.finish(container)
        finally:
            self.remove(container)

    def exec(self, container: str, request: Json) -> Outcome:
        return self.finish(container, self.begin_exec(container, request))

    def routes(self) -> dict[str, Callable[[Json], Outcome]]:
        """The two ways to run a process."""
        idle = self.start_idle()
        return {"create": lambda request: self.run(bundle(request)),
                "exec": lambda request: self.exec(idle, request)}

    def start_idle(self, linux: Json | None = None) -> str:
        """A container for execs."""
        container = self.create(bundle(process(["/bin/sleep", "3600"]), linux))
        self.start(container)
        return container
