"""A library's size, fetch time, patches and chunks. docs/performance.md gives the method.

For a project of your own: cases_library.py PROJECT FILE OLD NEW, where replacing OLD by NEW in FILE adds a statement
to a shared function. The project's kiln.yaml must have no `chunks:`."""
import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import corpus
import material_corpus
from timing import Kiln, timed, verdict


def measure(program: Path, *arguments: str | Path) -> list[float]:
    return [float(word) for word in timed(program.with_name("measure_library"), *arguments).output.split()]


def ask(program: Path, *arguments: str | Path) -> Any:
    return json.loads(timed(program, *arguments, "--json").output)


class Variants:
    """Builds one project in many ways, with one cache."""

    def __init__(self, program: Path, project: Path, scratch: Path) -> None:
        self.kiln, self.scratch = Kiln(program, project, scratch), scratch
        self.file = project / "kiln.yaml"
        self.text = self.file.read_text()

    def build(self, name: str, chunks: str, *more: str) -> tuple[Path, float, int]:
        is_json = self.text.startswith("{")
        self.file.write_text(f"{{chunks: {chunks}, {self.text[1:]}" if is_json else f"{self.text}\nchunks: {chunks}\n")
        self.kiln.library = self.scratch / name
        run, counts = self.kiln.build(*more)
        return self.kiln.library, run.seconds, counts["library_bytes"]


def report_share(name: str, size: float, baseline: float, parts: int, more: str = "") -> None:
    verdict(name, f"{size / 1024:.1f} KiB against {baseline / 1024:.0f} KiB, 1/{baseline / size:.1f}{more}",
            size <= baseline / parts, f"1/{parts}")


def sizes_and_patch(variants: Variants, edited: Path, old: str, new: str) -> float:
    """Returns the baseline's bytes."""
    program = variants.kiln.program
    exact, _, exact_size = variants.build("exact", "{ exact: true }")
    count, raw, baseline = measure(program, "zstd", exact)
    verdict("library", f"{count:.0f} distinct shaders, {raw / 1e6:.1f} MB; "
            f"with the compiler's exact bytes {exact_size / 1024:.0f} KiB", None)
    quick, seconds, size = variants.build("quick", "{}")
    report_share("  default", size, baseline, 3, f"; packed afresh in {seconds:.2f} s")
    release, seconds, size = variants.build("release", "{}", "--release")
    report_share("  --release", size, baseline, 4, f"; packed afresh in {seconds:.2f} s")
    for name, library in (("  fetch, default", quick), ("  fetch, --release", release)):
        ours, lz4, first = measure(program, "fetch", library)
        verdict(name, f"{ours:.1f} us against LZ4's {lz4:.1f} us, {ours / lz4:.1f}x; {first:.1f} us on the first pass",
                ours <= 3 * lz4, "3x")

    original = edited.read_text()
    assert old in original, f"{edited} lacks the text to replace"
    edited.write_text(original.replace(old, new, 1))
    changed, _, changed_bytes = measure(program, "zstd", variants.build("exact2", "{ exact: true }")[0], exact)
    patch = ask(program, "patch", quick, variants.build("quick2", "{}")[0], "-o", variants.scratch / "edit.patch")
    report_share("  patch", patch["patch_bytes"], changed_bytes, 5, f"; {changed:.0f} shaders changed")
    edited.write_text(original)
    return baseline


def open_and_fetch(program: Path, libraries: list[Path], name: str) -> list[tuple[float, float]]:
    """For each, the median microseconds and the greatest resident bytes, of fresh processes that take turns."""
    rounds = [[measure(program, "open", library, name) for library in libraries] for _ in range(41)]
    return [(statistics.median(run[0] for run in runs), max(run[1] for run in runs)) for runs in zip(*rounds)]


def library_open(program: Path, scratch: Path) -> None:
    kilns = [Kiln(program, corpus.wide(scratch / name / "project", 25, *sizes), scratch / name)
             for name, sizes in (("small", [5]), ("large", [10, 10, 10, 5]))]
    small, large = (kiln.build()[1] for kiln in kilns)
    (before, _), (after, resident) = open_and_fetch(program, [kiln.library for kiln in kilns], "s12.comp")
    verdict("open and fetch", f"{large['permutations']} permutations: {after:.0f} us against {before:.0f} us for "
            f"{small['permutations']}; {resident / 1e6:.1f} MB resident; {large['library_bytes']} bytes against "
            f"{small['library_bytes']}", after <= 2 * before and resident < 5e6, "2x, under 5 MB")


def library_size(program: Path, scratch: Path) -> None:
    project = material_corpus.generate(scratch / "project")
    variants = Variants(program, project, scratch)
    baseline = sizes_and_patch(variants, project / material_corpus.SHARED_FUNCTION, "* dust",
                               "* min(dust + 0.1 * uv0.x, 0.9)")
    split, _, size = variants.build("split", "{ count: 16 }", "--release", "--rebalance")
    report_share("  16 chunks", size, baseline, 3)
    sizes = [chunk["bytes"] for chunk in ask(program, "ls", split)["chunks"] if chunk["name"] != "base"]
    ratio = max(sizes) / statistics.mean(sizes)
    verdict("  balance", f"the largest of {len(sizes)} is {ratio:.2f}x the mean", ratio <= 1.15, "1.15x")
    [(microseconds, resident)] = open_and_fetch(program, [split], "materials/r100/root")
    verdict("  open and fetch", f"{microseconds:.0f} us, {resident / 1e6:.1f} MB resident", None)


CASES = [library_open, library_size]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="kiln-bench-") as folder:
        copy = shutil.copytree(sys.argv[1], Path(folder) / "project")
        sizes_and_patch(Variants(Path(__file__).resolve().parent.parent / "build" / "kiln", copy, Path(folder)),
                        copy / sys.argv[2], sys.argv[3], sys.argv[4])
