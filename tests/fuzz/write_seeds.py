"""Fills a folder with seeds for each fuzz target: those in seeds/, and those that are made.

    write_seeds.py PATH/fuzz_write_seeds FOLDER"""
import json
import shutil
import struct
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent
sys.path += [str(TESTS / "unreal"), str(TESTS / "graph"), str(TESTS / "proxy")]

import models  # noqa: E402
import proxy_calls  # noqa: E402
import unreal_files  # noqa: E402


def save(folder, *seeds):
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        (folder / f"written{len(list(folder.iterdir()))}").write_bytes(seed)


def span(data):
    return bytes([len(data)]) + data + b"\0"


def nats_seeds():
    def call(verb, attempt, offset=0, total=0, data=b""):
        return b"c" + span(bytes([1, verb, 1, attempt, offset, total]) + span(data))
    here = b"h" + span(b"\1" + span(b"id") + b"\4" + span(b"tool "))
    to_build = here + b"q" + span(b'{"error":1}') + call(0, 0) + call(1, 1)
    to_build += call(2, 1, 0, 2, b"a") + call(2, 1, 1, 2, b"b")
    to_worker = b"t" + span(span(b"x") + b"\1") + call(4, 1, 0, 3, b"ab") + call(4, 1, 0, 3, b"c") + call(4, 1) * 4
    return to_build, to_worker


def material_data():
    parameters = span(b"tint") + b"\0\3" + span(b"gloss") + b"\x0c\1"
    return b"KM\1\0\1\3" + span(bytes(16)) + b"\2\1" + parameters + span(b"albedo") + span(b"a.png") + b"\1\0\2\6"


def recording():
    def stage(name, optional, kind):
        return span(name) + bytes([optional, 2]) + span(b"pass") + span(b"p1") + span(b"stage") + span(kind)
    pipeline = b"\0\0\2" + stage(b"m0", 0, b"vertex") + stage(b"m1", 1, b"pixel") + span(b"rgba")
    shader = b"\1\0\1" + stage(b"m2", 0, b"vertex") + span(b"")
    return b"\2" + b"\3\7" + span(pipeline) + b"\0\0" + span(shader)


def gltf_seeds():
    text = json.dumps(models.everything(), separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", 8, b"BIN") + bytes(8)
    return text, struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def main(program, out):
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(HERE / "seeds", out)
    save(out / "spirv")
    names = "bindless.comp", "shapes.comp", "point.vert", "matrix.vert", "cover.vert", "sample.frag"
    names += "probe.rgen", "probe.rmiss", "probe.rchit", "probe.rahit", "probe.rint", "probe.rcall"
    for name in names:  # Left to itself, glslc calls every ray shader probe.spv.
        subprocess.run(["glslc", "--target-env=vulkan1.2", "-o", f"{name}.spv", TESTS / "gpu/shaders" / name],
                       cwd=out / "spirv", check=True)
    subprocess.run(["glslc", "-g", "-o", "debug.spv", TESTS / "gpu/shaders/scale.comp"], cwd=out / "spirv", check=True)
    subprocess.run([program, *sorted((out / "spirv").iterdir())], cwd=out, check=True)
    subprocess.run(["spirv-link", "--target-env", "vulkan1.2", "-o", "both.spv", "cover.vert.spv", "sample.frag.spv"],
                   cwd=out / "spirv", check=True)
    unreal_files.write_seeds(out / "unreal")
    if shutil.which("protoc-c"):
        save(out / "proxy", *proxy_calls.seeds(), proxy_calls.report_seed())
    save(out / "nats", *nats_seeds())
    save(out / "material_data", material_data())
    save(out / "recording", recording())
    save(out / "gltf", *gltf_seeds())
    save(out / "source", '#include "a.hlsl"\r\n// é 😀\r\n'.encode("utf-16"))
    save(out / "project", "shaders: [{source: a.comp, name: é}]\r\n".encode("utf-16"))
    for target in "rule", "expression":
        lines = (out / target / "lines").read_bytes().splitlines()
        (out / target / "lines").unlink()
        save(out / target, *lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
