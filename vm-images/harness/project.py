"""Where the project's files are, and how its commands end."""

import subprocess
import sys
from pathlib import Path
from typing import Callable, NoReturn

BUILD = Path(__file__).resolve().parents[2] / "build"
VERBATIM = BUILD / "bin/verbatim"
SHIM = BUILD / "bin/verbatim-shim"
SIMULATED_TEE_SHIM = BUILD / "tests/guest/simulated-tee-shim"
STAND_IN_AGENT = BUILD / "tests/guest/stand-in-agent"


class Failure(Exception):
    """A check did not hold."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise Failure(message)


def output_of(*command: str | Path, given: bytes = b"", folder: Path | None = None) -> bytes:
    done = subprocess.run(command, input=given, capture_output=True, cwd=folder)
    if done.returncode != 0:
        sys.stderr.buffer.write(done.stderr)
    done.check_returncode()
    return done.stdout


def exit_with(name: str, main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, Failure) else 2)
