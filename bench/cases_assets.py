"""Loading a scene with and without its processed forms. docs/performance.md gives the method."""
import json
import math
import random
import statistics
import struct
import zlib
from array import array
from pathlib import Path
from typing import Any

from timing import timed, verdict

MESHES, GRID, TEXTURES, SIDE, TURNS = 16, 160, 8, 1024, 5


def texture(seed: int) -> bytes:
    """Slopes with noise, stored as differences from the texel before, as an exporter would."""
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    dice, steps = random.Random(seed), bytes((byte % 7 - 3) % 256 for byte in range(256))
    rows = b"".join(b"\1" + dice.randbytes(SIDE * 3).translate(steps) for _ in range(SIDE))
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", SIDE, SIDE, 8, 2, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b""))


def scene(folder: Path) -> Path:
    folder.mkdir(parents=True)
    model: dict[str, Any] = {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": [], "meshes": []}
    data = bytearray()

    def accessor(values: "array[float] | array[int]", width: int) -> int:
        model["bufferViews"].append({"buffer": 0, "byteOffset": len(data), "byteLength": 4 * len(values)})
        model["accessors"].append({"bufferView": len(model["accessors"]), "count": len(values) // width,
                                   "componentType": 5126 if values.typecode == "f" else 5125,
                                   "type": f"VEC{width}" if width > 1 else "SCALAR"})
        data.extend(values.tobytes())
        return len(model["accessors"]) - 1

    points = [(x / GRID, y / GRID) for y in range(GRID) for x in range(GRID)]
    indices = array("I", [y * GRID + x + step for y in range(GRID - 1) for x in range(GRID - 1)
                          for step in (0, 1, GRID, 1, GRID + 1, GRID)])
    for i in range(MESHES):
        positions = array("f", [n for x, y in points for n in (x + i, y, math.sin(9 * x + i) * math.cos(7 * y) / 9)])
        attributes = {"POSITION": accessor(positions, 3), "NORMAL": accessor(array("f", [0, 0, 1] * len(points)), 3),
                      "TEXCOORD_0": accessor(array("f", [n for point in points for n in point]), 2)}
        model["meshes"].append({"primitives": [{"attributes": attributes, "indices": accessor(indices, 1)}]})
    for i in range(TEXTURES):
        (folder / f"{i}.png").write_bytes(texture(i))
    model.update(nodes=[{"mesh": i} for i in range(MESHES)], images=[{"uri": f"{i}.png"} for i in range(TEXTURES)],
                 buffers=[{"uri": "scene.bin", "byteLength": len(data)}])
    (folder / "scene.bin").write_bytes(data)
    (folder / "scene.gltf").write_text(json.dumps(model))
    return folder / "scene.gltf"


def assets(program: Path, scratch: Path) -> None:
    model, loader = scene(scratch / "scene"), program.with_name("measure_assets")
    runs: dict[str, list[Any]] = {"plain": [], "cold": [], "cached": []}
    for turn in range(TURNS):
        for name, results in runs.items():
            cache = [] if name == "plain" else [scratch / f"cache{turn}"]
            results.append(json.loads(timed(loader, model, *cache).output))
    assert len({run["checksum"] for results in runs.values() for run in results}) == 1
    assert not any(run["made"] for run in runs["cached"])
    for kind in ("meshes", "textures"):
        plain, cold, cached = (1000 * statistics.median(run[kind] for run in results) for results in runs.values())
        verdict(f"loading {kind}", f"{cached:.0f} ms cached against {plain:.0f} ms with no cache, "
                f"{plain / cached:.1f}x; {cold:.0f} ms into an empty cache", None)


CASES = [assets]
