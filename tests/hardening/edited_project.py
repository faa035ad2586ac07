"""A small project with its compilers, and the ways in which people and tools change files."""
import json
import os
import shutil
from pathlib import Path

from harness import BUILD, SLANG, Project, compute

DXC = BUILD / "compilers/linux/libdxcompiler.so"
# `sdk` is a link to one of the last two, which always have both headers.
FOLDERS = ["src", "one", "two", "sdk1", "sdk2"]
# With more than eight folders, Kiln searches listings instead of trying each.
EMPTY_FOLDERS = [f"empty{i}" for i in range(8)]
PROJECT_KEYS = {
    "include": [["one", "two", "sdk"], ["two", "one", "sdk"], ["sdk", "two"], ["sdk"], ["ONE", "Sdk"],
                [*EMPTY_FOLDERS, "one", "two", "sdk"]],
    "chunks": [{"count": 1}, {"count": 2}, {"count": 2, "rules": [{"match": "materials", "chunk": "m"}]}],
    "settings": [{"fast": False}, {"fast": True}],
}
SHADER_KEYS = {
    "name": ["s", "s2", "s/3"],
    "defines": [{}, {"D": 1}, {"D": 2}, {"UNUSED": 1}],
    "axes": [{"A": [1]}, {"A": [0, 1]}, {"A": [1, 0]}, {"A": [2]}, {"A": [1], "IDLE": "flag"}],
    "where": [[], ["A != 0"], ["A != 0 || fast"]],
    "when": [[], [{"if": "fast", "defines": {"D": 3}}]],
    "variants": [[{"V": 1}], "rows.yaml"],
    "preamble": ["", "#define P 1", "#define P 2"],
}
SPIRV_KEYS = {
    "optimize": ["none", "size", "performance"],
    "debug": [False, True, "separate"],
    "reflect": [False, True],
    "env": ["vulkan1.1", "vulkan1.2"],
}
COMMAND = ["-D{define}", "-I{include}", "{source}", "{output}"]
COMPILERS = {
    "embedded": {"source": "src/s.cs.hlsl"},
    "embedded, with an argument": {"source": "src/s.cs.hlsl", "args": ["-w"]},
    "embedded, for GLSL": {"source": "src/s.comp"},
    "script": {"source": "src/s.cs.hlsl", "format": "other", "command": ["sh", "tools/cook.sh", *COMMAND],
               "compiler_files": ["tools/level.sh"]},
    "wrapper": {"source": "src/s.cs.hlsl", "compiler": "tools/glslc"},
    "glslc": {"source": "src/s.cs.hlsl", "compiler": "glslc"},
    "dxc": {"source": "src/s.cs.hlsl", "compiler": str(DXC)},
    "slangc": {"source": "src/s.cs.hlsl", "compiler": str(SLANG / "slangc")},
}
# Runs first in each build, and makes a save that is waiting.
SAVER = {"name": "0 saver", "source": "saver.txt", "stage": "compute", "format": "other",
         "command": ["sh", "tools/saver.sh", "{source}", "{output}"]}
MATERIAL_KEYS = {"materials": ["materials/**/*.material.yaml"],
                 "shader_maps": {"passes": {"base": False, "depth": False, "shadow": False, "own": "pass.yaml"}}}
COLOURS = ["tint", "tint * 2", "tint * uv0.x", "static_switch(wet, tint, 1)", "ripple", "wave(uv0.y)"]


def header(name, value="1", head="", include=""):
    return f"{head}{include if name == 'h' else ''}\n#undef {name.upper()}\n#define {name.upper()} {value}\n"


def sources(include='"g.h"', number=1, register="u0"):
    head = f'#include "h.h"\n#include {include}'
    body = (f"data[0] = H + G * max(data[1], {number}) + A * V;\n#ifdef D\ndata[1] = D;\n#endif\n"
            "#ifdef P\ndata[2] = P;\n#endif\n#ifdef SDK\ndata[3] = SDK;\n#endif")
    test = '#ifdef TESTS_FILES\n#define HAS(x) __has_include(x)\n#if HAS("optional.h")\nfound\n#endif\n#endif\n'
    hlsl = f"{head}\nRWBuffer<float> data : register({register});\n[numthreads(1, 1, 1)] void main() {{\n{body}\n}}\n"
    return {"src/s.comp": compute(body, head), "src/s.cs.hlsl": hlsl + (test if number == 2 else "")}


def material(tint=1, colour="tint"):
    return json.dumps({
        "parameters": {"tint": {"type": "float3", "default": tint}, "wet": "switch"},
        "functions": {"wave": "wave"},
        "nodes": {"ripple": {"type": "float", "include": ["ripple.hlsli"], "hlsl": "ripple()"}},
        "outputs": {"base_color": colour}}, indent=1)


def compiler_release(version):
    """What the wrapper starts. Kiln knows of it only by the version that it answers."""
    return f'[ "$1" = --version ] && {{ echo shaderc {version}.0; exit; }}\nexec glslc -DSDK={version} "$@"\n'


def save(path, content, how="in place"):
    content = content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.stat() if path.exists() else None
    if how == "anew" or not before:
        path.unlink(missing_ok=True)
    path.write_bytes(content)
    if how == "with the old time" and before:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def snapshot(folder, prefix=""):
    """Bytes for a file, and text for a link. Outputs are left out."""
    files = {}
    for entry in os.scandir(folder):
        if entry.is_symlink():
            files[prefix + entry.name] = os.readlink(entry)
        elif entry.is_file():
            with open(entry, "rb") as file:
                files[prefix + entry.name] = file.read()
        elif entry.name != "build":
            files.update(snapshot(entry, f"{prefix}{entry.name}/"))
    return files


def check_out(folder, wanted):
    """As a version control system does it: only files that differ are touched."""
    folder.mkdir(parents=True, exist_ok=True)
    present = snapshot(folder)
    for name in present.keys() | wanted.keys():
        if present.get(name) != wanted.get(name):
            path = folder / name
            path.unlink(missing_ok=True)
            if name in wanted:
                path.parent.mkdir(parents=True, exist_ok=True)
                (path.symlink_to if isinstance(wanted[name], str) else path.write_bytes)(wanted[name])
                if wanted[name][:2] == b"#!":
                    path.chmod(0o755)
            elif not os.listdir(path.parent):
                os.removedirs(path.parent)


def create(scratch, has_materials):
    """Returns the project's folder. `installed` holds what all checkouts share, and name by its absolute path."""
    for path in Path(scratch).iterdir():
        shutil.rmtree(path)
    installed, waiting = scratch / "installed", scratch / "waiting"
    Project(installed).write({"g.h": header("g", "4"), "glslc.sh": compiler_release(1)})
    project = Project(scratch / "mine/game").write({
        **sources(), "rows.yaml": "[{ V: 2 }]", "saver.txt": "0",
        **{f"{sdk}/{name}.h": header(name, sdk[-1]) for sdk in FOLDERS[-2:] for name in "gh"},
        "one/h.h": header("h", "3"), "two/g.h": header("g", "3"), "two/h.h": header("h", "A", "#pragma once\n"),
        "tools/level.sh": "LEVEL=1 ",
        "tools/cook.sh": '. "$(dirname "$0")/level.sh"\nexec cpp -P -w -nostdinc -DTESTS_FILES -Dmax=max$LEVEL "$@"\n',
        "tools/glslc": f'#!/bin/sh\n. "{installed}/glslc.sh"\n',
        "tools/saver.sh": f'[ ! -d "{waiting}" ] || {{ cp -R "{waiting}/." "{scratch}" && rm -r "{waiting}"; }}\n'
                          'cp "$1" "$2"\n'})
    (project.folder / "tools/glslc").chmod(0o755)
    (project.folder / "sdk").symlink_to("sdk1")
    if has_materials:
        project.write({
            "pass.yaml": "{ mesh: false, stages: { pixel: { source: pass.hlsl, uses: { base_color: true } } } }",
            "pass.hlsl": "float3 main(Varyings v) : SV_Target { return 1 * "
                         "evaluate_material(unpack_varyings(v)).base_color; }",
            "ripple.hlsli": "float ripple() { return 1; }",
            "wave.function.yaml": "{ inputs: { x: float }, output: x * 2 }",
            "materials/root.material.yaml": material()})
    return project.folder
