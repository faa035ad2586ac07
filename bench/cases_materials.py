"""200 root materials and 5,000 instances. docs/performance.md gives the method."""
import json
import random
from pathlib import Path
from typing import Any

import material_corpus
from timing import Command, Kiln, time_one_process_each, timed, verdict

SAMPLE = 100


def ask(kiln: Kiln, command: str, *more: str) -> Any:
    return json.loads(timed(kiln.program, command, kiln.project, *more, "--json", "--cache", kiln.cache).output)


def distinct_jobs(kiln: Kiln, *name: str) -> list[Command]:
    return [Command(tuple(entry["command"]), entry["stdin"], str(kiln.project))
            for entry in ask(kiln, "explain", *name, "--commands", "--distinct")["entries"]]


def materials(program: Path, scratch: Path) -> None:
    project = material_corpus.generate(scratch / "project")
    kiln = Kiln(program, project, scratch)
    jobs = random.Random(1).sample(distinct_jobs(kiln), SAMPLE)
    before = time_one_process_each(jobs[:SAMPLE // 2], scratch)
    cold, counts = kiln.build()
    baseline = (before + time_one_process_each(jobs[SAMPLE // 2:], scratch)) * counts["jobs"] / SAMPLE
    listing = json.loads(timed(program, "ls", kiln.library, "--json").output)
    verdict("materials fold", f"{len(listing['entries'])} materials with {listing['permutations']} permutations; "
            f"{counts['shader_maps']} maps with {counts['permutations']}; {counts['jobs']} jobs, {counts['compiled']} "
            f"compiled, {counts['shaders']} shaders", None)
    verdict("materials, cold",
            f"{cold.seconds:.1f} s against {baseline:.0f} s for one process per distinct job (from a "
            f"random {SAMPLE}), {baseline / cold.seconds:.1f}x", baseline / cold.seconds >= 3, "3x")

    instance = project / "materials/r7/i7.material.yaml"
    text = json.loads(instance.read_text())
    text["set"]["tint"] = [1, 0, 1]
    instance.write_text(json.dumps(text))
    run, counts = kiln.build()
    verdict("an instance's colour", f"{counts['compiled']} compiled, {run.seconds:.2f} s",
            counts["compiled"] == 0 and kiln.identity() != listing["identity"], "nothing compiled")

    root = project / "materials/r7/root.material.yaml"
    root.write_text(root.read_text().replace("sample(t0, uv0).rgb", "sample(t0, uv0 * 3).rgb"))
    stale = {entry["name"].rpartition("/")[0] for entry in ask(kiln, "explain")["entries"] if entry["uncached"]}
    family_jobs = len(distinct_jobs(kiln, "materials/r7/*"))
    run, counts = kiln.build()
    verdict("one root", f"{counts['compiled']} compiled of its family's {family_jobs} jobs, {run.seconds:.2f} s",
            stale == {"materials/r7"} and 0 < counts["compiled"] <= family_jobs, "its family only")


CASES = [materials]
