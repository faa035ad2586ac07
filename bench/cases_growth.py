"""Each dimension of a project at a usual size and at ten times that. docs/performance.md gives the method."""
import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import material_corpus
from timing import CORES, verdict

MOST_GROWTH = 13
TURNS = 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


Steps = Iterator[tuple[str, Cost]]


class Trial:
    """One project in a folder of its own."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        folder.mkdir(parents=True)

    def write(self, files: dict[str, str], **project: Any) -> None:
        for name, text in {**files, **({"kiln.yaml": json.dumps(project, indent=1)} if project else {})}.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def kiln(self, *arguments: str) -> Cost:
        printed = subprocess.run([self.program.with_name("measure_cost"), self.program, *arguments], cwd=self.folder,
                                 check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout
        seconds, peak_bytes = printed.split()[-2:]
        return Cost(float(seconds), int(peak_bytes) / 1e6)

    def build(self, output: str = "library") -> Cost:
        return self.kiln("build", "-o", output, "--cache", "cache", "-j", str(CORES))

    def life(self, edited: str, *shader: str) -> Steps:
        """What a team does with a project. The edit is a blank line, so that compiling hides nothing."""
        yield "cold", self.build()
        with (self.folder / edited).open("a") as file:
            file.write("\n")
        yield "edit", self.build()
        yield "report", self.kiln("report", "--cache", "cache", "--json")
        yield "verify", self.kiln("verify", "library")
        yield "get", self.kiln("get", "library", *shader, "-o", "code")


def source(value: object, head: str = "") -> str:
    return f"#version 450\n{head}layout(binding = 0) buffer Data {{ int data; }};\nvoid main() {{ data = {value}; }}\n"


def shaders(trial: Trial, count: int) -> Steps:
    trial.write({f"s{i}.comp": source(i) for i in range(count)},
                shaders=[{"name": f"s{i}", "source": f"s{i}.comp"} for i in range(count)])
    return trial.life("s0.comp", "s0")


def jobs(trial: Trial, count: int) -> Steps:
    axes = {"A": list(range(count // 50)), "B": list(range(50))}
    trial.write({"s.comp": source("A * 100 + B")}, shaders=[{"name": "s", "source": "s.comp", "axes": axes}])
    return trial.life("s.comp", "s")


def including(trial: Trial, paths: list[str], **keys: Any) -> Steps:
    """Ten shaders, each of which includes them all."""
    head = "".join(f'#include "{Path(path).name}"\n' for path in paths)
    files = {path: f"#define VALUE{i} {i}\n" for i, path in enumerate(paths)}
    trial.write({**files, **{f"s{i}.comp": source(f"VALUE{i}", head) for i in range(10)}},
                shaders=[{"name": f"s{i}", "source": f"s{i}.comp", **keys} for i in range(10)])
    return trial.life(paths[0], "s0")


def headers(trial: Trial, count: int) -> Steps:
    return including(trial, [f"h{i}.h" for i in range(count)])


def folders(trial: Trial, count: int) -> Steps:
    return including(trial, [f"f{i}/h{i}.h" for i in range(count)], include=[f"f{i}" for i in range(count)])


def rows(trial: Trial, count: int) -> Steps:
    """Two columns differ in every row."""
    table = [{"ID": i, "NAME": f"n{i}", "KIND": i % 3} for i in range(count)]
    trial.write({"s.comp": source("KIND")}, shaders=[{"name": "s", "source": "s.comp", "variants": table}])
    return trial.life("s.comp", "s", "ID=5", "NAME=n5", "KIND=2")


def values(trial: Trial, count: int) -> Steps:
    """Of one axis, all of which the preprocessor must look at."""
    trial.write({"s.comp": source("ODD", "#if N % 2\n#define ODD 1\n#else\n#define ODD 0\n#endif\n")},
                shaders=[{"name": "s", "source": "s.comp", "axes": {"N": list(range(count))}}])
    return trial.life("s.comp", "s", "N=5")


def materials(trial: Trial, count: int) -> Steps:
    """Instances, with a root for every 250."""
    material_corpus.generate(trial.folder, count // 250, count)
    return trial.life(material_corpus.SHARED_FUNCTION, "materials/r0/i0", "factory=static", "pass=base", "stage=pixel")


def patches(trial: Trial, count: int) -> Steps:
    """They go round three versions, and each changes all of 100 shaders."""
    for version in range(3):
        trial.write({"s.comp": source(f"N * 3 + {version}")},
                    shaders=[{"name": "s", "source": "s.comp", "axes": {"N": list(range(100))}}])
        trial.build(f"v{version}")
    for version in range(3):
        trial.kiln("patch", f"v{version}", f"v{(version + 1) % 3}", "-o", f"{version}.patch")
    yield "apply", trial.kiln("apply", "v0", *(f"{i % 3}.patch" for i in range(count)), "-o", "library")


USUAL_SIZES: dict[Callable[[Trial, int], Steps], int] = {
    shaders: 500, jobs: 500, headers: 500, folders: 200, rows: 2000, values: 1000, materials: 500, patches: 100,
}


def measure(dimension: Callable[[Trial, int], Steps], trial: Trial, size: int) -> dict[str, Cost]:
    costs = dict(dimension(trial, size))
    shutil.rmtree(trial.folder)
    return costs


def least_costs(runs: list[dict[str, Cost]]) -> dict[str, Cost]:
    return {step: Cost(min(run[step].seconds for run in runs), min(run[step].megabytes for run in runs))
            for step in runs[0]}


def growth(program: Path, scratch: Path) -> None:
    for dimension, usual in USUAL_SIZES.items():
        name, sizes = dimension.__name__, (usual, 10 * usual)
        turns = [[measure(dimension, Trial(program, scratch), size) for size in sizes] for _ in range(TURNS)]
        small, large = (least_costs(list(runs)) for runs in zip(*turns))
        for step, before in small.items():
            after = large[step]
            time, memory = after.seconds / before.seconds, after.megabytes / before.megabytes
            verdict(f"{name}, {step}",
                    f"{sizes[0]} to {sizes[1]}: {before.seconds:.3f} to {after.seconds:.3f} s, {time:.1f}x; "
                    f"{before.megabytes:.0f} to {after.megabytes:.0f} MB, {memory:.1f}x",
                    max(time, memory) <= MOST_GROWTH, f"{MOST_GROWTH}x")


CASES = [growth]
