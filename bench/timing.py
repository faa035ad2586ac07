"""Running Kiln and its baselines, and timing them."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_bytes: int
    output: str


@dataclass(frozen=True)
class Command:
    """One permutation's plain compile."""

    arguments: tuple[str, ...]
    stdin: str
    folder: str

    def run(self, *more: str) -> str:
        return subprocess.run(
            [*self.arguments, *more], input=self.stdin, cwd=self.folder, check=True, text=True, capture_output=True
        ).stdout


def timed(*arguments: str | Path) -> Timed:
    """The peak is that of the largest process, which may be a worker."""
    started = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, [str(word) for word in arguments], output)
    return Timed(time.perf_counter() - started, usage.ru_maxrss * 1024, output)


class Kiln:
    """Builds one project with a cache and a library of its own."""

    def __init__(self, program: Path, project: Path, scratch: Path) -> None:
        self.program, self.project, self.library, self.cache = program, project, scratch / "library", scratch / "cache"

    def build(self, *more: str) -> tuple[Timed, dict[str, Any]]:
        run = timed(
            self.program,
            "build",
            self.project,
            "-o",
            self.library,
            "--cache",
            self.cache,
            "-j",
            str(CORES),
            "--json",
            *more,
        )
        return run, json.loads(run.output)

    def identity(self) -> str:
        return str(json.loads(timed(self.program, "ls", self.library, "--json").output)["identity"])

    def commands(self) -> list[Command]:
        listing = json.loads(
            timed(
                self.program,
                "explain",
                self.project,
                "--commands",
                "--json",
                "--cache",
                self.cache.with_name("other-cache"),
            ).output
        )
        return [
            Command(tuple(entry["command"]), entry["stdin"] or "", listing["folder"]) for entry in listing["entries"]
        ]


def time_one_process_each(commands: list[Command], scratch: Path) -> float:
    def compile_one(index: int) -> None:
        commands[index].run("-o", str(scratch / f"{index}.spv"))

    started = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(compile_one, range(len(commands))))
    return time.perf_counter() - started


def verdict(name: str, figures: str, met: bool | None, target: str = "") -> None:
    print(
        f"{name:<22}{figures}" + ("" if met is None else f"  [target {target}: {'met' if met else 'MISSED'}]"),
        flush=True,
    )
