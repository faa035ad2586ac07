"""Reads the examples of a Markdown page, and runs them from top to bottom in one shell.

A fenced block whose first line is a comment with nothing but a path is written to that path. In a `console` block,
lines after `$ ` are run, and the others must appear in that command's output in that order, with `...` for anything. A
command must fail if the page shows an `error:` for it, and succeed if not.
"""

import os
import re
import shlex
import signal
import subprocess
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
FILE_NAME = re.compile(r"(?:#|//|/\*) ([\w./-]+\.\w+|(?:[\w./-]+/)?Makefile)(?: \*/)?\n")


@dataclass
class Step:
    line: int
    command: str
    shown: list = field(default_factory=list)


def console_steps(text, first_line):
    steps = []
    for number, line in enumerate(text.splitlines(), first_line):
        if steps and steps[-1].command.endswith("\\"):
            steps[-1].command += "\n" + line
        elif line.startswith("$ "):
            steps.append(Step(number, line[2:]))
        elif line.strip():
            steps[-1].shown.append(line)
    return steps


def read_steps(page):
    steps, text = [], page.read_text()
    for block in BLOCK.finditer(text):
        body, line = textwrap.dedent(block[3]), text.count("\n", 0, block.start(3)) + 1
        if block[2] == "console":
            steps += console_steps(body, line)
        elif name := FILE_NAME.match(body):
            content = shlex.quote(body[name.end():])
            steps.append(Step(line, f"mkdir -p {Path(name[1]).parent} && printf %s {content} > {name[1]}"))
    return steps


def check_output(where, step, status, output):
    told = f"{where}:{step.line}: `{step.command}` ended with {status} and printed:\n{output}"
    assert (status != 0) == any("error:" in line for line in step.shown), told
    lines = iter(" ".join(line.split()) for line in output.splitlines())
    for shown in step.shown:
        pattern = ".*".join(re.escape(part) for part in " ".join(shown.split()).split("..."))
        assert pattern == ".*" or any(re.fullmatch(pattern, line) for line in lines), f"{told}\nbut not: {shown}"


def run_page(page, logs):
    """In the working folder. Whatever the page leaves running is ended."""
    steps = read_steps(page)
    logs.mkdir()
    script = "set -o pipefail\n" + "".join(
        f"{{ {step.command}\n}} >{logs}/{i}.log 2>&1; echo $? >{logs}/{i}.status\n" for i, step in enumerate(steps)
    )
    shell = subprocess.Popen(["bash", "-c", script], stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        shell.wait(timeout=600)
    finally:
        try:
            os.killpg(shell.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
    for i, step in enumerate(steps):
        check_output(page.name, step, int((logs / f"{i}.status").read_text()), (logs / f"{i}.log").read_text())
