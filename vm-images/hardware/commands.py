"""Runs programs with a bound on their time and their output."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from .results import Outcome, Problem, show, show_path

# TDX evidence, the largest answer, carries an event log of some hundred kilobytes.
OUTPUT_LIMIT = 8 << 20
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: bytes
    stderr: bytes

    def complaint(self) -> str:
        return f"exit {self.code}: {show(self.stderr.strip())}"


class Runner:
    """A signal only sets a flag, so it cannot strike between making a pod and deleting it."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._interrupted = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._interrupt)

    def _interrupt(self, _number: int, _frame: FrameType | None) -> None:
        self._interrupted = True

    def run(self, command: list[str], stdin: Path = Path(os.devnull),
            interruptible: bool = True) -> Finished:
        deadline = time.monotonic() + self.timeout
        program = show_path(os.path.basename(command[0]))

        def check() -> None:
            if interruptible and self._interrupted:
                raise Problem(Outcome.UNDECIDED, "interrupted")
            if time.monotonic() > deadline:
                raise Problem(Outcome.UNDECIDED,
                              f"{program} did not finish within --timeout, {self.timeout:g} s")

        check()
        try:
            with stdin.open("rb") as source:
                # In its own session, Ctrl-C cannot kill the kubectl that is cleaning up.
                child = subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE,
                                         stderr=subprocess.PIPE, start_new_session=True)
        except OSError as error:
            raise Problem(Outcome.UNREADABLE, f"cannot run {program}: {show(str(error))}") from None
        with child, selectors.DefaultSelector() as selector:
            stdout, stderr = bytearray(), bytearray()
            try:
                for pipe, buffer in ((child.stdout, stdout), (child.stderr, stderr)):
                    assert pipe is not None
                    selector.register(pipe, selectors.EVENT_READ, buffer)
                while selector.get_map():
                    check()
                    _read_some(selector)
                    if len(stdout) + len(stderr) > OUTPUT_LIMIT:
                        raise Problem(Outcome.UNDECIDED,
                                      f"{program} wrote more than {OUTPUT_LIMIT >> 20} MiB")
                while True:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        return Finished(child.wait(POLL_SECONDS), bytes(stdout), bytes(stderr))
                    check()
            finally:
                if child.returncode is None:
                    os.killpg(child.pid, signal.SIGKILL)


def _read_some(selector: selectors.BaseSelector) -> None:
    for key, _ in selector.select(POLL_SECONDS):
        if chunk := os.read(key.fd, 1 << 16):
            key.data.extend(chunk)
        else:
            selector.unregister(key.fileobj)
