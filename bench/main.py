"""Runs Kiln beside its baselines on the same cores. docs/performance.md gives the method."""

import argparse
import importlib
import statistics
import tempfile
import time
from pathlib import Path

import cases_compilers
import corpus
import edits
from timing import CORES, Command, Kiln, time_one_process_each, timed, verdict

TURNS = 5


def cold(name: str, program: Path, project: Path, scratch: Path, target: float | None) -> float:
    """Returns the baseline's time. The two take turns, so that a drift in the machine's speed hits both."""
    commands = Kiln(program, project, scratch).commands()
    baseline = seconds = 0.0
    for turn in range(TURNS):
        run, counts = Kiln(program, project, scratch / f"cold{turn}").build()
        seconds += run.seconds / TURNS
        baseline += time_one_process_each(commands[turn::TURNS], scratch / f"cold{turn}")
    verdict(
        name,
        f"{counts['permutations']} permutations, {counts['compiled']} compiled: {seconds:.2f} s against "
        f"{baseline:.1f} s, {baseline / seconds:.1f}x",
        None if target is None else baseline / seconds >= target,
        f"{target}x",
    )
    return baseline


def no_duplicates(program: Path, scratch: Path) -> None:
    project = corpus.distinct(scratch / "project")
    baseline = cold("cold, no duplicates", program, project, scratch, 3)
    commands = Kiln(program, project, scratch).commands()
    (project / "empty.comp").write_text("#version 450\nvoid main() {}\n")
    empty = Command(("glslc", "--target-env=vulkan1.2", "-O", "empty.comp"), "", str(project))
    start_up = time_one_process_each([empty] * 40, scratch) / 40
    verdict(
        "",
        f"glslc spends {1000 * CORES * (baseline / len(commands) - start_up):.0f} ms compiling each, "
        f"and {1000 * CORES * start_up:.0f} ms starting",
        None,
    )


def given_project(program: Path, project: Path, scratch: Path) -> None:
    # The embedded compiler's commands name glslc, and the others give a path.
    if Kiln(program, project, scratch).commands()[0].arguments[0] != "glslc":
        cases_compilers.cold("cold", program, project, scratch, None)
    else:
        edits.run(program, project, scratch, cold("cold", program, project, scratch, None))


def shared_header(program: Path, scratch: Path) -> None:
    given_project(program, corpus.flags(scratch / "project", 6, 3, corpus.flag_axes(5)), scratch)


def nothing_changed(program: Path, scratch: Path) -> None:
    shaders, each = 125, 800
    project = corpus.wide(scratch / "project", shaders, 10, 10)
    kiln = Kiln(program, project, scratch)
    assert kiln.build()[1]["permutations"] == shaders * each
    outputs = [(f"out/{shader}-{i}.spv", f"s{shader}.comp") for shader in range(shaders) for i in range(each)]
    (project / "out").mkdir()
    (project / "build.ninja").write_text(
        "rule compile\n  command = touch $out\n  generator = 1\n"
        + "".join(f"build {output}: compile {source} | common.glsl\n" for output, source in outputs)
    )
    for output, _ in outputs:
        (project / output).touch()
    assert "no work to do" in timed("ninja", "-C", project).output
    time.sleep(2.5)  # Kiln reads a file again while its time is too recent to trust.
    ours = statistics.median(kiln.build()[0].seconds for _ in range(9))
    theirs = statistics.median(timed("ninja", "-C", project).seconds for _ in range(9))
    verdict(
        "nothing changed",
        f"{shaders * each} permutations: {1000 * ours:.1f} ms against ninja's {1000 * theirs:.0f} ms",
        ours <= theirs,
        "no slower",
    )


def million(program: Path, scratch: Path) -> None:
    small = Kiln(program, corpus.wide(scratch / "small", 25, 10, 10, 5), scratch / "a").build()
    large = Kiln(program, corpus.wide(scratch / "large", 25, 10, 10, 10, 5), scratch / "b").build()
    growth, limit = large[0].seconds / small[0].seconds, large[1]["permutations"] / small[1]["permutations"]
    verdict(
        "a million",
        f"{large[1]['permutations']} permutations, {large[1]['jobs']} jobs: {large[0].seconds:.2f} s, "
        f"{growth:.1f}x the time of {small[1]['permutations']}; {large[0].peak_bytes / 1e6:.0f} MB",
        growth <= limit and large[0].peak_bytes < 500e6,
        "linear, under 500 MB",
    )


def main() -> None:
    cases = {case.__name__: case for case in (no_duplicates, shared_header, nothing_changed, million)}
    for module in sorted(Path(__file__).parent.glob("cases_*.py")):
        cases.update({case.__name__: case for case in importlib.import_module(module.stem).CASES})
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("project", nargs="?", type=Path, help="measure this project instead of the generated ones")
    parser.add_argument("--case", action="append", choices=cases, help="only this case")
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    program = arguments.build.resolve() / "kiln"
    print(f"{CORES} cores; the baseline is one glslc process for each permutation", flush=True)
    with tempfile.TemporaryDirectory(prefix="kiln-bench-") as scratch:
        if arguments.project:
            given_project(program, arguments.project.resolve(), Path(scratch))
            return
        for name, case in cases.items():
            if name in (arguments.case or cases):
                case(program, Path(scratch) / name)


if __name__ == "__main__":
    main()
