"""What a tick of kiln::live costs a frame. docs/performance.md gives the method."""

import json
from pathlib import Path

from timing import timed, verdict

BUDGET_US = 1000
NO_BUDGET_US = 1_000_000_000
SHADERS = 600


def judge(name: str, ticks: list[list[float]], more: str) -> None:
    """Each tick has its time by the clock and on the CPU. The target is for the first."""
    assert len(ticks) >= 500
    clock = sorted(tick[0] for tick in ticks)
    within, on_cpu = (sum(tick[i] <= BUDGET_US for tick in ticks) / len(ticks) for i in (0, 1))
    verdict(
        name,
        f"10,000 jobs pending: {within:.2%} of {len(ticks)} ticks within 1 ms ({on_cpu:.2%} in CPU time), "
        f"99th percentile {clock[len(clock) * 99 // 100]:.0f} us, longest {clock[-1]:.0f} us; {more}",
        within >= 0.99,
        "99%",
    )


def ticks_in_bursts(program: Path, scratch: Path) -> None:
    for name, threads in ("tick, one thread", 1), ("tick, no threads", 0):
        ours, unbounded = (
            json.loads(timed(program.with_name("measure_live"), str(threads), str(budget)).output)
            for budget in (BUDGET_US, NO_BUDGET_US)
        )
        assert ours["swaps"] >= 1000
        judge(
            name,
            ours["ticks_us"],
            f"{ours['swaps']} swaps; with no budget {unbounded['swaps']}, and {max(unbounded['ticks_us'])[0]:.0f} us; "
            f"{ours['draw_ns']:.0f} ns a draw",
        )


def ticks_beside_a_compiler(program: Path, scratch: Path) -> None:
    project = scratch / "project"
    project.mkdir(parents=True)
    (project / "s.comp").write_text(
        "#version 450\nlayout(binding = 0) buffer Data { float data[]; };\n"
        "void main() { for (int i = 0; i < STEPS; i++) data[i] = sin(data[i + 1]) * GAIN; }\n"
    )
    shaders = [{"name": f"s{i}", "source": "s.comp", "defines": {"GAIN": i + 2}} for i in range(SHADERS)]
    axes = {"STEPS": list(range(1, 33))}
    (project / "kiln.yaml").write_text(json.dumps({"defaults": {"axes": axes}, "shaders": shaders}))
    run = json.loads(timed(program.with_name("measure_live_project"), project, scratch / "cache", str(SHADERS)).output)
    assert run["compiled"]
    judge("tick, real compiles", run["ticks_us"], f"{run['compiled']} compiled meanwhile")


CASES = [ticks_in_bursts, ticks_beside_a_compiler]
