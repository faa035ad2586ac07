"""What a tick of kiln::live costs a frame. docs/live.md gives the method."""

import json
from pathlib import Path

from timing import timed, verdict

BUDGET_US = 1000
NO_BUDGET_US = 1_000_000_000


def tick_budget(program: Path, scratch: Path) -> None:
    bench = program.with_name("bench_live")
    for name, threads in ("tick, one thread", 1), ("tick, no threads", 0):
        ours, unbounded = (
            json.loads(timed(bench, str(threads), str(budget)).output) for budget in (BUDGET_US, NO_BUDGET_US)
        )
        assert ours["least_pending"] >= 10_000 and ours["swaps"] >= 1000
        ticks = sorted(clock for clock, _ in ours["ticks_us"])
        within, on_cpu = (sum(tick[i] <= BUDGET_US for tick in ours["ticks_us"]) / len(ticks) for i in (0, 1))
        verdict(
            name,
            f"{ours['least_pending']} or more jobs pending: {within:.2%} of {len(ticks)} ticks within 1 ms "
            f"({on_cpu:.2%} in CPU time), 99th percentile {ticks[len(ticks) * 99 // 100]:.0f} us, "
            f"longest {ticks[-1]:.0f} us against {max(unbounded['ticks_us'])[0]:.0f} us with no budget; "
            f"{ours['swaps']} swaps against {unbounded['swaps']}; {ours['draw_ns']:.0f} ns a draw",
            within >= 0.99,
            "99%",
        )


CASES = [tick_budget]
