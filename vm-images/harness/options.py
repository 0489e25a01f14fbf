"""The choice of agent, which boot-test and shim-bench share."""

import argparse
import os
from pathlib import Path

from .image import agent_version
from .project import STAND_IN_AGENT


def _executable(text: str) -> Path:
    if not (os.path.isfile(text) and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text!a} is not an executable file")
    return Path(text).resolve()


def add_agent_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent", type=_executable, default=STAND_IN_AGENT, metavar="PATH",
                        help="a real kata-agent with policy and init-data support "
                             "(default: the project's stand-in)")


def describe_agent(agent: Path) -> str:
    if agent == STAND_IN_AGENT:
        return "Agent: a STAND-IN, which proves nothing about the real one (see --agent)"
    return f"Agent: kata-agent {agent_version(agent)}"
