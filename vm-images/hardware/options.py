"""The command line. What can be refused is refused here, before any pod is made."""

import argparse
import os
import re
import shutil
from pathlib import Path
from typing import NoReturn

from . import probe
from .results import show

# A pod must outlive its start, two reads and the evidence.
LONGEST_TIMEOUT = probe.LIFETIME_SECONDS // 4


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {show(message)}; see --help\n")


def _text(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("empty; is a shell variable unset?")
    return text


def _path(text: str) -> str:
    if not os.path.exists(_text(text)):
        raise argparse.ArgumentTypeError(f"{text}: no such file or folder")
    # Absolute, so that no program takes it for an option or for standard input.
    return str(Path(text).absolute())


def _program(text: str) -> str:
    if shutil.which(_text(text)) is None:
        raise argparse.ArgumentTypeError(f"{text}: no such program")
    return text


def _measurement(text: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{96}", text):
        raise argparse.ArgumentTypeError("needs 96 hexadecimal digits")
    return text


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) or not 0 < float(text) <= LONGEST_TIMEOUT:
        raise argparse.ArgumentTypeError(f"needs a number above 0, up to {LONGEST_TIMEOUT}")
    return float(text)


def _annotation(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError("needs KEY=VALUE")
    if key == probe.INITDATA:
        raise argparse.ArgumentTypeError("the init-data is the probe's own; use --initdata-file")
    return key, value


def parse() -> argparse.Namespace:
    parser = _Parser(
        prog="hardware-test", allow_abbrev=False,
        description="Run the probe pod under the default runtime and under confidential Kata, "
                    "compare the bytes that it gets, and verify its evidence.",
        epilog="Exit 0: passed. 1: failed. 2: bad usage or unreadable input. 3: cannot decide.")
    add = parser.add_argument
    add("--tee", required=True, choices=("snp", "tdx"))
    add("--output", required=True, type=_text, metavar="FOLDER",
        help="gets junit.xml, the manifests and the evidence")
    add("--expect-trim", action="store_true",
        help="expect Kata to trim the values, as an image without the shim does")
    add("--timeout", type=_seconds, default=300.0, metavar="SECONDS",
        help="for each command, such as the wait for a pod (default: 300)")
    add("--kubectl", type=_program, default="kubectl", metavar="PROGRAM")
    add("--verbatim", type=_program, default="verbatim", metavar="PROGRAM")

    add = parser.add_argument_group("the pods").add_argument
    add("--context", type=_text, help="default: kubectl's current one")
    add("--namespace", type=_text, help="default: the context's")
    add("--runtime-class", type=_text, metavar="NAME", help="default: kata-qemu-TEE")
    add("--image", type=_text, default="busybox:1.37",
        help="needs sleep, cat and wget (default: %(default)s)")
    add("--annotation", type=_annotation, action="append", default=[], metavar="KEY=VALUE",
        help="for the Kata pod; repeatable")
    add("--initdata-file", type=_path, action="append", default=[], metavar="FILE",
        help="add a file such as cdh.toml to the init-data; repeatable")

    add = parser.add_argument_group("passed to verbatim verify").add_argument
    add("--measurement", type=_measurement, metavar="HEX")
    add("--expect", type=_path, metavar="FILE")
    add("--collateral", type=_path, action="append", default=[], metavar="PATH", help="repeatable")
    add("--skip", choices=("revocation", "tcb"), action="append", default=[], help="repeatable")
    add("--insecure-trust-root", type=_path, metavar="FILE", help="for simulations only")

    options = parser.parse_args()
    options.runtime_class = options.runtime_class or f"kata-qemu-{options.tee}"
    options.output = Path(options.output).absolute()
    return options
