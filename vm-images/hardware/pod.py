"""One pod, through kubectl."""

from dataclasses import dataclass
from pathlib import Path

from .commands import Runner
from .probe import CONTAINER
from .results import Outcome, Problem, show


@dataclass(frozen=True)
class Pod:
    runner: Runner
    kubectl: list[str]
    name: str
    manifest: Path

    def start(self) -> str:
        created = self.runner.run([*self.kubectl, "create", "--filename=-"], stdin=self.manifest)
        if created.code != 0:
            raise Problem(Outcome.UNDECIDED, f"kubectl create: {created.complaint()}")
        try:
            self._kubectl("wait", f"pod/{self.name}", "--for=condition=Ready",
                          f"--timeout={self.runner.timeout:g}s")
        except Problem as problem:
            raise Problem(problem.outcome, f"pod {self.name} did not become ready",
                          *problem.lines, *self._events()) from None
        return f"pod {self.name} is ready"

    def execute(self, *command: str) -> bytes:
        # Without a terminal, the stream carries bytes unchanged.
        return self._kubectl("exec", self.name, f"--container={CONTAINER}", "--", *command)

    def delete(self) -> str:
        try:
            self._kubectl("delete", f"pod/{self.name}", "--ignore-not-found", interruptible=False)
        except Problem as problem:
            raise Problem(problem.outcome, f"pod {self.name} may remain: delete it by hand",
                          *problem.lines) from None
        return f"pod {self.name} is gone"

    def _events(self) -> list[str]:
        try:
            events = self._kubectl("get", "events", "--no-headers", "--sort-by=.lastTimestamp",
                                   f"--field-selector=involvedObject.name={self.name}")
        except Problem as problem:
            return [f"no events: {line}" for line in problem.lines]
        return [f"event: {show(line)}" for line in events.splitlines()[-10:]]

    def _kubectl(self, verb: str, *arguments: str, interruptible: bool = True) -> bytes:
        finished = self.runner.run([*self.kubectl, verb, *arguments], interruptible=interruptible)
        if finished.code != 0:
            raise Problem(Outcome.UNDECIDED, f"kubectl {verb}: {finished.complaint()}")
        return finished.stdout
