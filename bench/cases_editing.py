"""From a save to new shaders, in small and large projects. docs/performance.md gives the method."""
import statistics
from pathlib import Path

import material_corpus
from timing import timed, verdict


def one_size(program: Path, scratch: Path, roots: int, instances: int) -> None:
    project = material_corpus.generate(scratch / "project", roots, instances)
    root = project / "materials/r0/root.material.yaml"
    text = root.read_text().replace("sample(t0, uv0).rgb", "sample(t0, uv0 * 3.000).rgb")
    root.write_text(text)
    on_screen = [f"materials/r{i}/root" for i in range(min(roots, 20))]
    output = timed(program.with_name("measure_editing"), project, scratch / "cache", root, *on_screen).output
    rows = [[float(word) for word in line.split()] for line in output.splitlines()]
    known = statistics.median(row[0] for row in rows)
    whole, bare = (statistics.median(row[1] for row in rows[first::2]) for first in (2, 1))
    verdict(
        f"edit, {roots + instances} materials",
        f"known after {known:.1f} ms; shaders after {whole:.0f} ms, {whole / bare:.2f}x their compile",
        whole <= 2 * bare,
        "2x",
    )


def editing(program: Path, scratch: Path) -> None:
    for roots, instances in ((4, 16), (20, 480), (200, 5000)):
        one_size(program, scratch / str(roots), roots, instances)


CASES = [editing]
