"""The cost of editing one literal in a used function of a shared header."""
import random
import re
import shutil
import statistics
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import CORES, Command, Kiln, time_one_process_each, verdict

EDITS = 7
MOST_TRIES = 400
COMMENT_OR_DIRECTIVE = re.compile(rb"//[^\n]*|/\*.*?\*/|^[ \t]*#[^\n]*", re.S | re.M)
BRACE_OR_LITERAL = re.compile(rb"[{}]|(?<![\w.])\d+\.\d+")


def shared_headers(commands: list[Command], root: Path) -> dict[Path, list[Command]]:
    """Headers that several sources include, with the permutations that include each, by glslc's own account."""
    users: dict[Path, list[Command]] = defaultdict(list)
    with ThreadPoolExecutor(CORES) as pool:
        for command, rule in zip(commands, pool.map(Command.run, commands, ["-M"] * len(commands))):
            for header in {(root / word).resolve() for word in rule.split()[1:]}:
                users[header].append(command)
    return {header: its for header, its in users.items()
            if header.is_file() and header.is_relative_to(root) and len({(c.arguments[-1], c.stdin) for c in its}) > 1}


def literals_in_functions(header: Path) -> list[int]:
    """Where each real literal between braces ends."""
    code = COMMENT_OR_DIRECTIVE.sub(lambda match: b" " * len(match[0]), header.read_bytes())
    ends, depth = [], 0
    for match in BRACE_OR_LITERAL.finditer(code):
        depth += (match[0] == b"{") - (match[0] == b"}")
        if depth > 0 and match[0] not in b"{}":
            ends.append(match.end())
    return ends


def time_edit(kiln: Kiln, header: Path, end: int, identity: str) -> float | None:
    """None if the edit does not reach the library, which is how an unused function shows."""
    original = header.read_bytes()
    header.write_bytes(original[:end] + b"7" + original[end:])
    try:
        seconds = kiln.build()[0].seconds
        return seconds if kiln.identity() != identity else None
    except subprocess.CalledProcessError:
        return None
    finally:
        header.write_bytes(original)
        kiln.build()


def run(program: Path, project: Path, scratch: Path, whole_baseline: float) -> None:
    root = scratch / "edited"
    shutil.copytree(project if project.is_dir() else project.parent, root)
    kiln = Kiln(program, root if project.is_dir() else root / project.name, scratch / "edits")
    try:
        kiln.build()
    except subprocess.CalledProcessError:
        verdict("edit a header", "skipped: a copy of the project's folder does not build by itself", None)
        return
    identity, commands = kiln.identity(), kiln.commands()
    headers = shared_headers(commands, root.resolve())
    candidates = [(header, end) for header in sorted(headers) for end in literals_in_functions(header)]
    random.Random(7).shuffle(candidates)
    baselines = {tuple(commands): whole_baseline}
    ratios: list[float] = []
    for header, end in candidates[:MOST_TRIES]:
        seconds = time_edit(kiln, header, end, identity)
        if seconds is None:
            continue
        users = tuple(headers[header])
        if users not in baselines:
            baselines[users] = time_one_process_each(list(users), scratch)
        ratios.append(baselines[users] / seconds)
        line = header.read_bytes()[:end].count(b"\n") + 1
        verdict("", f"{header.name}:{line}: {seconds:.2f} s against {baselines[users]:.1f} s for {len(users)}", None)
        if len(ratios) == EDITS:
            median = statistics.median(ratios)
            verdict("edit a header", f"median {median:.1f}x, worst {min(ratios):.1f}x", None)
            return
    verdict("edit a header", f"skipped: found only {len(ratios)} literals in used functions of shared headers", None)
