"""The probe: what arrives of six approved values, without and with the shim."""

import json
from dataclasses import replace
from typing import Callable

from ..agent import PATH, SHOW_ENVIRONMENT, Outcome, Refused, process
from ..image import Init
from ..machine import sandbox, side_by_side
from ..policies import PROBE
from ..project import require
from ..protobuf import Json
from ..setup import Added, Setup

BLANK_NAME = " =blank"
FAILED = "(fails)"

# For "create" and "exec": what became of each entry of PROBE, and then of BLANK_NAME.
Arrivals = dict[str, list[str]]


def arrivals(run: Callable[[Json], Outcome], entries: list[str]) -> list[str]:
    try:
        return run(process(SHOW_ENVIRONMENT, [*entries, PATH])).entries()[:len(entries)]
    except Refused:
        return [FAILED] * len(entries)


def _observe(setup: Setup) -> Arrivals:
    with sandbox(setup) as (_, agent):
        return {route: arrivals(run, PROBE) + arrivals(run, [BLANK_NAME])
                for route, run in agent.routes().items()}


def _cell(approved: str, arrived: str) -> str:
    if arrived == approved:
        return "exact"
    return arrived if arrived == FAILED else json.dumps(arrived.partition("=")[2])


def _exact(arrived: list[str]) -> int:
    return sum(got == approved for got, approved in zip(arrived, PROBE))


def _table(stock: Arrivals, shimmed: Arrivals) -> str:
    columns = [stock["create"], stock["exec"], shimmed["create"], shimmed["exec"]]
    rows = [["", "", "Without the shim", "", "With the shim", ""],
            ["Name", "Approved", "create", "exec", "create", "exec"]]
    for number, entry in enumerate([*PROBE, BLANK_NAME]):
        name, _, value = entry.partition("=")
        rows.append([name if name.strip() else json.dumps(name), json.dumps(value),
                     *(_cell(entry, column[number]) for column in columns)])
    rows.append(["Exact T_ values", "", *(f"{_exact(column)} of 6" for column in columns)])
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def probe(setup: Setup) -> str:
    stock, shimmed = side_by_side(
        _observe, [replace(setup, shim=None), replace(setup, added=Added.AFTER_TRIAL)])
    table = _table(stock, shimmed)
    for route in shimmed:
        require(shimmed[route] == [*PROBE, BLANK_NAME],
                f"{route} is not exact with the shim\n\n{table}\n")
        # Otherwise the table would show nothing about the shim.
        require(_exact(stock[route]) == 1,
                f"{route} does not trim five values without the shim\n\n{table}\n")
    return f"five of six values trimmed without the shim, and six of six exact with it\n\n{table}\n"


def under_systemd(setup: Setup) -> str:
    for route, arrived in _observe(replace(setup, init=Init.SYSTEMD, added=Added.OVERLAY)).items():
        require(arrived == [*PROBE, BLANK_NAME], f"{route} delivered {arrived!a}")
    return "the probe is exact with the overlay's tarball, too"
