"""A farm and a shared cache against a local build. docs/performance.md gives the method."""

import statistics
import time
from pathlib import Path

import corpus
from servers import Nats, Nginx, Worker
from timing import Kiln, timed, verdict

ROUNDS = 3


def two_workers(program: Path, scratch: Path) -> None:
    project = corpus.distinct(scratch / "project", shaders=15)
    local, remote = [], []
    with (
        Nats(scratch / "nats") as nats,
        Worker([program, "worker", nats.url, "-j", "1"], scratch / "a.log"),
        Worker([program, "worker", nats.url, "-j", "1"], scratch / "b.log"),
    ):
        for turn in range(ROUNDS):
            here, there = (
                Kiln(program, project, scratch / f"local{turn}"),
                Kiln(program, project, scratch / f"farm{turn}"),
            )
            local.append(here.build("-j", "2")[0].seconds)
            run, counts = there.build("--farm", nats.url, "--no-local")
            assert counts["remote"] == counts["jobs"] and here.identity() == there.identity()
            remote.append(run.seconds)
    ours, theirs = statistics.median(remote), statistics.median(local)
    verdict(
        "two NATS workers",
        f"{counts['jobs']} jobs: {ours:.2f} s against {theirs:.2f} s with -j 2, {ours / theirs:.2f}x",
        ours <= 1.2 * theirs,
        "at most 1.2x",
    )


def warm_shared_cache(program: Path, scratch: Path) -> None:
    def checkout(name: str) -> Kiln:
        return Kiln(program, corpus.distinct(scratch / name / "project", shaders=15), scratch / name)

    with Nginx(scratch / "nginx") as nginx:
        filling = checkout("filling").build("--shared-cache", nginx.url)[0].seconds
        cold, warm = [], []
        for turn in range(ROUNDS):
            alone, sharing = checkout(f"cold{turn}"), checkout(f"warm{turn}")
            cold.append(alone.build()[0].seconds)
            run, counts = sharing.build("--shared-cache", nginx.url)
            assert counts["compiled"] == 0 and alone.identity() == sharing.identity()
            warm.append(run.seconds)
    ours, theirs = statistics.median(warm), statistics.median(cold)
    verdict(
        "warm HTTP cache",
        f"{counts['jobs']} jobs: {ours:.2f} s against {theirs:.2f} s cold ({filling:.2f} s while "
        f"filling it), {theirs / ours:.1f}x",
        theirs >= 10 * ours,
        "10x",
    )


def simulate(program: Path, scratch: Path, functions: int) -> None:
    workers, shaders = 64, 8
    with (
        Nats(scratch / "nats") as nats,
        Worker([program.with_name("simulated_workers"), nats.url, str(workers)], scratch / "log") as farm,
    ):
        farm.wait_until(lambda: farm.output().count("ready") == workers)
        on_farm = "--farm", nats.url, "--no-local"
        recorded = corpus.distinct(scratch / "recorded", shaders, 2, functions)
        for shader in range(shaders):
            timed(program, "build", recorded, "--cache", scratch / "cache", "--only", f"s{shader}*", *on_farm)
        kiln = Kiln(program, corpus.distinct(scratch / "project", shaders, 250, functions), scratch / "timed")
        skipped, started = len(farm.output()), time.monotonic_ns()
        run, counts = kiln.build(*on_farm)
        batches = [[int(number) for number in line.split()] for line in farm.output()[skipped:].splitlines()]
    assert counts["remote"] == counts["jobs"]
    busy, span = sum(slept for _, slept in batches) / 1e9, (max(ended for ended, _ in batches) - started) / 1e9
    utilisation = busy / workers / span
    verdict(
        "64 simulated workers",
        f"{counts['jobs']} jobs of {1000 * busy / counts['jobs']:.0f} ms: {utilisation:.0%} busy over the {span:.1f} s "
        f"to the last result, {busy / workers / run.seconds:.0%} with packing",
        utilisation >= 0.9,
        "90%",
    )


def many_workers(program: Path, scratch: Path) -> None:
    """Short jobs show the coordinator's limit, and long ones how well the queue is kept full."""
    simulate(program, scratch / "short", 26)
    simulate(program, scratch / "long", 200)


CASES = [two_workers, warm_shared_cache, many_workers]
