"""Splitting a large Unreal archive, against copying it."""
import hashlib
import json
import os
import random
import shutil
import statistics
import struct
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import Timed, timed, verdict

CODE_BYTES = 2_000_000_000
STEM = "Game-PCD3D_SM5"


def write_cook(folder: Path) -> Path:
    """Shaped like real cooks: 2 KB shaders, 30 to a map, a fifth of them shared with maps far away in the file."""
    rng = random.Random(1)
    hashes: list[bytes] = []
    ranges: list[bytes] = []
    map_hashes: list[bytes] = []
    maps, shaders, preloads, indices = bytearray(), bytearray(), bytearray(), bytearray()
    end = 0
    while end < CODE_BYTES:
        first = len(hashes)
        members = {rng.randrange(first // 8) for _ in range(6 if first > 100 else 0)}
        for own_hash in sorted(rng.randbytes(20) for _ in range(rng.randrange(8, 41))):
            members.add(len(hashes))
            hashes.append(own_hash)
            size = rng.randrange(300, 3700)
            shaders += struct.pack("<QIIB", end, size, 3 * size, 3)
            ranges.append(struct.pack("<qq", end, size))
            end += size
        ordered = sorted(members, key=hashes.__getitem__)
        own_start = struct.unpack("<qq", ranges[first])[0]
        loads = [ranges[i] for i in sorted(members) if i < first] + [struct.pack("<qq", own_start, end - own_start)]
        map_hashes.append(hashlib.sha1(b"".join(hashes[i] for i in ordered)).digest())
        maps += struct.pack("<4I", len(indices) // 4, len(ordered), len(preloads) // 16, len(loads))
        indices += struct.pack(f"<{len(ordered)}I", *ordered)
        preloads += b"".join(loads)

    folder.mkdir(parents=True)
    archive = folder / f"ShaderArchive-{STEM}.ushaderbytecode"
    with archive.open("wb") as file:
        file.write(struct.pack("<I", 2))
        for table, size in ((b"".join(map_hashes), 20), (b"".join(hashes), 20), (maps, 16), (shaders, 17),
                            (preloads, 16), (indices, 4)):
            file.write(struct.pack("<I", len(table) // size) + table)
        block = rng.randbytes(1 << 20)
        for at in range(0, end, len(block)):
            file.write(block[:end - at])
        file.flush()
        os.fsync(file.fileno())
    entries = [{"ShaderMapHash": key.hex().upper(), "Assets": [f"/Game/Materials/MI_{i}"]}
               for i, key in enumerate(map_hashes)]
    (folder / f"ShaderAssetInfo-{STEM}.assetinfo.json").write_text(
        json.dumps({"AssetInfoVersion": 2, "ShaderCodeToAssets": entries}, indent="\t"))
    (folder / "parents.csv").write_text("".join(
        f"/Game/Materials/MI_{i},/Game/Materials/M_{rng.randrange(len(entries) // 10)}\n" for i in range(len(entries))))
    return archive


def unreal_split(program: Path, scratch: Path) -> None:
    # In a process of its own, because a child's peak memory starts at that of its parent.
    with ProcessPoolExecutor(1) as pool:
        archive = pool.submit(write_cook, scratch / "cook").result()
    out = scratch / "out"
    copies: list[Timed] = []
    splits: list[Timed] = []
    for _ in range(5):
        copies.append(timed("cp", "--reflink=never", archive, out))
        out.unlink()
        splits.append(timed(program, "unreal", "split", archive, "--parts", "16", "-o", out, "--json", "--registry",
                            archive.with_name("parents.csv")))
        shutil.rmtree(out)
    result = json.loads(splits[0].output)
    shutil.rmtree(scratch)
    copy, split = (statistics.median(run.seconds for run in runs) for runs in (copies, splits))
    peak, written = max(run.peak_bytes for run in splits), sum(part["bytes"] for part in result["parts"])
    verdict("unreal split", f"{result['archive_bytes'] / 1e9:.2f} GB into 16 parts of {written / 1e9:.2f} GB in all: "
            f"{split:.2f} s against cp's {copy:.2f} s, {split / copy:.2f}x; {peak / 1e6:.0f} MB",
            split <= 2 * copy and peak < 200e6, "2x, under 200 MB")


CASES = [unreal_split]
