"""The GPU layer and the render graph, whose programs time themselves. docs/performance.md gives the method."""

import os
import subprocess
from pathlib import Path

from timing import verdict


def run(measure: Path, scratch: Path) -> None:
    if measure.exists():
        # Without this variable the Vulkan driver complains, though it does not need it.
        subprocess.run([measure], check=True, env={"XDG_RUNTIME_DIR": str(scratch.parent), **os.environ})
    else:
        verdict(measure.name, "skipped: Kiln was built without Vulkan", None)


def draws(program: Path, scratch: Path) -> None:
    run(program.with_name("measure_gpu"), scratch)


def graph(program: Path, scratch: Path) -> None:
    run(program.with_name("measure_graph"), scratch)


CASES = (draws, graph)
