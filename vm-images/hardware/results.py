"""Outcomes, for the terminal and as JUnit XML."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from xml.etree import ElementTree


class Outcome(IntEnum):
    """The values are exit codes. Of several problems, the lowest decides."""

    PASSED = 0
    FAILED = 1
    UNREADABLE = 2
    UNDECIDED = 3


class Problem(Exception):
    """Why a case did not pass. Foreign text in `lines` must have gone through show()."""

    def __init__(self, outcome: Outcome, *lines: str) -> None:
        super().__init__(*lines)
        self.outcome = outcome
        self.lines = lines


def show(text: bytes | str, limit: int = 2000) -> str:
    """One line of printable ASCII, which is safe on a terminal and in XML."""
    data = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    shown = data[:limit].decode("latin-1").encode("unicode_escape").decode()
    # GitHub's runner obeys "##[command]" anywhere in a line of the log.
    shown = shown.replace("##[", r"#\x23[")
    return shown if len(data) <= limit else f"{shown}... ({len(data)} bytes)"


def show_path(path: str | os.PathLike[str]) -> str:
    return show(os.fsencode(path))


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    outcome: Outcome
    lines: tuple[str, ...]
    seconds: float


class Results:
    def __init__(self, properties: dict[str, str]) -> None:
        self._properties = properties
        self._cases: list[Case] = []

    def check(self, group: str, name: str, step: Callable[[], str]) -> bool:
        """Records a step, which says what it found or raises a Problem."""
        start = time.monotonic()
        lines: tuple[str, ...]
        try:
            outcome, lines = Outcome.PASSED, (step(),)
        except Problem as problem:
            outcome, lines = problem.outcome, problem.lines
        self.add(Case(group, name, outcome, lines, time.monotonic() - start))
        return outcome == Outcome.PASSED

    def add(self, case: Case) -> None:
        self._cases.append(case)
        heading = f"{case.outcome.name.lower():<11}{case.group} {case.name}: "
        print(heading + ("\n" + " " * 13).join(case.lines), flush=True)

    def outcome(self) -> Outcome:
        problems = [case.outcome for case in self._cases if case.outcome != Outcome.PASSED]
        return min(problems, default=Outcome.PASSED)

    def junit(self) -> bytes:
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(root, "testsuite", name="hardware-test")
        properties = ElementTree.SubElement(suite, "properties")
        for name, value in self._properties.items():
            ElementTree.SubElement(properties, "property", name=name, value=show(value))
        for case in self._cases:
            element = ElementTree.SubElement(suite, "testcase", classname=case.group,
                                             name=case.name, time=f"{case.seconds:.3f}")
            if case.outcome == Outcome.PASSED:
                detail = ElementTree.SubElement(element, "system-out")
            else:
                # Never <skipped>, which CI systems show as green.
                tag = "failure" if case.outcome == Outcome.FAILED else "error"
                detail = ElementTree.SubElement(element, tag, type=case.outcome.name.lower(),
                                                message=case.lines[0])
            detail.text = "\n".join(case.lines)
        suite.set("tests", str(len(self._cases)))
        suite.set("failures", str(len(suite.findall("testcase/failure"))))
        suite.set("errors", str(len(suite.findall("testcase/error"))))
        suite.set("time", f"{sum(case.seconds for case in self._cases):.3f}")
        ElementTree.indent(root)
        return f'<?xml version="1.0"?>\n{ElementTree.tostring(root, "unicode")}\n'.encode()
