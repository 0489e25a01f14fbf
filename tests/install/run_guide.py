"""Runs the console blocks of Markdown pages in the current folder: run_guide.py PAGE...

"$ " starts a command, which goes on after a final backslash. Every other line must be in that
command's output, in order, with "..." for anything. A command must succeed, unless the next one is
`echo $?`.
"""

import re
import subprocess
import sys
from pathlib import Path


def steps_of(page):
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def run(page):
    steps = list(steps_of(page))
    assert steps, f"{page} has no commands"
    script = "set -o pipefail; exec 2>&1\n" + "".join(
        f"(exit ${{code-0}})\n{command}\ncode=$?; printf '\\0%s\\0' $code\n"
        for command, _ in steps)
    done = subprocess.run(["bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True)
    results = done.stdout.decode().split("\0")
    assert len(results) == 2 * len(steps) + 1, f"{page} ended early:\n{results}"
    for index, (command, shown) in enumerate(steps):
        output, code = results[2 * index:2 * index + 2]
        report = f"{page}:\n$ {command}\nended with {code} and printed:\n{output}"
        assert code == "0" or [c for c, _ in steps[index + 1:index + 2]] == ["echo $?"], report
        at = 0
        for part in filter(None, map(str.strip, re.split(r"\n|\.\.\.", shown))):
            at = output.find(part, at)
            assert at >= 0, f"{report}\nwhich lacks: {part}"
            at += len(part)
    print(f"{page.name}: {len(steps)} commands ran as shown")


for name in sys.argv[1:]:
    run(Path(name))
