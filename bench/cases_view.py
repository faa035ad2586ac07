"""`kiln view` on the example materials. docs/performance.md gives the method."""

import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from screen import Screen, Viewer
from timing import CORES, Command, timed, verdict

EXAMPLE = Path(__file__).parent.parent / "examples" / "materials"
LIGHTING = "kiln/passes/lighting.hlsli"
SAVES = 9
RELOADS = 1000
# Every edit is new to the driver too, so its disk cache would only add writes.
NO_DISK_CACHE = {"MESA_SHADER_CACHE_DISABLE": "true"}


def make_project(program: Path, scratch: Path) -> Path:
    project = scratch / "project"
    shutil.copytree(EXAMPLE, project)
    subprocess.run([program.with_name("example_scene")], cwd=project, check=True)
    return project


@contextmanager
def viewing(program: Path, screen: Screen | None, project: Path, *more: object) -> Iterator[Viewer]:
    viewer = Viewer(program, screen, "scene.gltf", "--cache", project.with_name("cache"), "--time", 0, "--no-overlay",
                    *more, folder=project, variables=NO_DISK_CACHE)
    try:
        viewer.expect("Showing")
        yield viewer
    finally:
        viewer.kill()


def shaders_on_screen(program: Path, project: Path, materials: list[str]) -> list[Command]:
    """The distinct compiles that the viewer's passes need for these materials."""
    commands: dict[Command, None] = {}
    for material in materials:
        for values in (("pass=shadow",), ("pass=base", "SKY_LIGHT=1", "SHADOWS=1"), ("pass=base",)):
            found = 0
            for stage in ("vertex", "pixel"):
                run = subprocess.run([program, "explain", project, material, "factory=static", f"stage={stage}",
                                      *values, "--commands", "--json", "--cache", project.with_name("other-cache")],
                                     capture_output=True, text=True)
                for entry in json.loads(run.stdout).get("entries", []):
                    if entry.get("command"):
                        commands[Command(tuple(entry["command"]), entry["stdin"], str(project))] = None
                        found += 1
            if found and "pass=base" in values:
                break
    return list(commands)


def processor_seconds(command: Command) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command.run("-o", os.devnull)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def bare_compile(commands: list[Command]) -> float:
    """What each takes beyond the same command on an empty shader, if all cores shared the work perfectly."""
    def least(command: Command) -> float:
        return min(processor_seconds(command) for _ in range(3))

    start_up = least(replace(commands[0], stdin="void main() {}\n"))
    each = [max(least(command) - start_up, 0) for command in commands]
    return max(max(each), sum(each) / CORES)


def save_and_watch(viewer: Viewer, screen: Screen, save: Callable[[], object]) -> tuple[float, str]:
    """Seconds until the pixels last changed, and what the viewer then said."""
    pixels, changed = screen.grab(), 0.0
    started = time.perf_counter()
    save()
    line = ""
    while not (line and changed):
        line = line or viewer.says("Reloaded", 0.002)
        if (now := screen.grab()) != pixels:
            pixels, changed = now, time.perf_counter()
        assert time.perf_counter() < started + 120, "the edit never showed"
    return changed - started, line


def time_saves(name: str, viewer: Viewer, screen: Screen, commands: list[Command], frame_ms: float,
               save: Callable[[int], object]) -> None:
    rows, bare = [], 1000 * bare_compile(commands)
    for turn in range(SAVES):
        seconds, line = save_and_watch(viewer, screen, lambda: save(turn))
        found = re.search(r"([\d.]+) ms creating pipelines, ([\d.]+) ms in (\d+) frame", line)
        assert found, line
        # Materials that arrive apart take a frame each, and only one of those is the driver's due.
        first_draw_ms = float(found[2]) - (int(found[3]) - 1) * frame_ms
        rows.append((1000 * seconds, float(found[1]), first_draw_ms))
    ours, creation, first_draw = (statistics.median(column) for column in zip(*rows))
    verdict(name, f"{ours:.0f} ms; {len(commands)} shaders compile in {bare:.0f} ms, pipelines take {creation:.0f} ms "
            f"and the first draw {first_draw:.0f} ms", ours <= 2 * bare + creation + first_draw,
            f"{2 * bare + creation + first_draw:.0f} ms")


def save_to_pixels(program: Path, scratch: Path) -> None:
    project = make_project(program, scratch)
    timed(program, "templates", scratch / "templates")
    lighting = next((scratch / "templates").rglob("lighting.hlsli")).read_text()
    assert lighting.count("sun_color.rgb") == 1
    (project / LIGHTING).parent.mkdir(parents=True)
    (project / LIGHTING).write_text(lighting)
    paint = project / "props/paint.material.yaml"
    graph = paint.read_text()
    everything = [material["name"] for material in json.loads((project / "scene.gltf").read_text())["materials"]]
    with closing(Screen(scratch / "screen", 640, 360)) as screen:
        with viewing(program, screen, project, "--frames", 20) as viewer:
            frame_ms = viewer.end(interrupt=False)["frame_ms"]
        with viewing(program, screen, project) as viewer:
            time_saves("save a material", viewer, screen, shaders_on_screen(program, project, ["props/paint"]),
                       frame_ms,
                       lambda turn: paint.write_text(graph.replace("lerp(color,", f"lerp(color + 0.0{turn + 1},")))
            time_saves("save a shared header", viewer, screen, shaders_on_screen(program, project, everything),
                       frame_ms, lambda turn: (project / LIGHTING).write_text(
                           lighting.replace("sun_color.rgb", f"(sun_color.rgb * 0.{turn + 1}1)")))


def replay(program: Path, scratch: Path) -> None:
    project, recording = make_project(program, scratch), scratch / "scene.pipelines"
    counts = []
    for option in ("--record", "--precache"):
        with viewing(program, None, project, "--size", "320x180", "--frames", 3, option, recording) as viewer:
            counts.append(viewer.end(interrupt=False))
        # A recording must outlive edits, and must not lean on the cache of compiles.
        paint = project / "props/paint.material.yaml"
        paint.write_text(paint.read_text().replace("fresnel(2)", "fresnel(3)"))
        shutil.rmtree(project.with_name("cache"))
    verdict("a recorded scene", f"{counts[1]['pipelines_late']} late of {counts[1]['pipelines_created']} pipelines; "
            f"{counts[0]['pipelines_late']} late without the recording",
            counts[0]["pipelines_late"] > 0 and counts[1]["pipelines_late"] == 0, "none late")


def viewer_memory(program: Path, scratch: Path) -> None:
    """Each save is new code, so each is compiled and gets a pipeline of its own."""
    project = make_project(program, scratch)
    scene, sizes = json.loads((project / "scene.gltf").read_text()), []
    # One plain material keeps the driver's share of 1,200 reloads short.
    scene["nodes"], scene["materials"][0]["name"] = scene["nodes"][:1], "plain"
    (project / "scene.gltf").write_text(json.dumps(scene))

    def save(turn: int) -> None:
        (project / "plain.material.yaml").write_text(f"shading: unlit\noutputs: {{ base_color: 0.3{turn:04}1 }}\n")

    save(0)
    with viewing(program, None, project, "--size", "64x36") as viewer:
        for turn in range(RELOADS + RELOADS // 5):
            save(turn + 1)
            viewer.expect("Reloaded")
            sizes.append(viewer.resident_bytes() / 1e6)
    before, after = (statistics.median(sizes[end - 50 : end]) for end in (RELOADS // 5, len(sizes)))
    verdict("the viewer's memory", f"{before:.1f} MB, and {after:.1f} MB after {RELOADS} more reloads",
            after <= before * 1.02, "within 2%")


CASES = [save_to_pixels, replay, viewer_memory]
