"""A steady frame through the proxy on loopback, against the same frame on a local device."""

import json
import statistics
import subprocess
from pathlib import Path

from timing import timed, verdict

TURNS, FRAMES, TARGET = 5, 8, 1.25


def proxy(program: Path, scratch: Path) -> None:
    if not (program.parent / "kiln-serve.so").exists():
        verdict("proxy", "not measured: Kiln was built without gRPC", None)
        return
    scratch.mkdir(parents=True)
    subprocess.run([program.parent / "example_scene"], cwd=scratch, check=True, capture_output=True)

    def view(*backends: str) -> dict[str, float]:
        options = f"--headless --frames {FRAMES} --size 1280x720 --time 0 --json".split()
        options += [word for backend in backends for word in ("--backend", backend)]
        materials = "--project", Path(__file__).parent.parent / "examples" / "materials"
        scene, cache = scratch / "scene.gltf", scratch / "cache"
        output = timed(program, "view", scene, *materials, "--cache", cache, *options).output
        return dict(json.loads(output))

    command = [str(program), "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().split()[2]
            turns = [(view("vulkan"), view(f"proxy:{address}")) for _ in range(TURNS)]
            strip = view("vulkan", f"proxy:{address}")
        finally:
            server.kill()
    local, remote = (statistics.median(turn[side]["frame_ms"] for turn in turns) for side in (0, 1))
    ratio = statistics.median(theirs["frame_ms"] / ours["frame_ms"] for ours, theirs in turns)
    trips = max(theirs["round_trips"] / theirs["frames"] for _, theirs in turns)
    strip_trips = strip["round_trips"] / strip["frames"]
    verdict(
        "proxy",
        f"a frame at 1280x720: {remote:.1f} ms against {local:.1f} ms locally, {ratio:.2f}x; "
        f"{trips:.2f} round trips a frame, and {strip_trips:.2f} as a strip",
        ratio <= TARGET and max(trips, strip_trips) <= 1,
        f"{TARGET}x, one round trip",
    )


CASES = [proxy]
