"""External compilers, in CPU time, against one process of the same compiler for each permutation."""

import ctypes
import os
import random
import resource
import subprocess
from pathlib import Path
from typing import Any, Callable

import corpus
from timing import Command, Kiln, verdict

PR_SET_CHILD_SUBREAPER = 36
TURNS = 3
HLSL_HEAD = """#pragma pack_matrix(column_major)
Texture2D<float4> source;
SamplerState wrap;
RWTexture2D<float4> result;
#define vec2 float2
#define vec4 float4
#define mix lerp
#define textureLod(image, at, level) image.SampleLevel(wrap, at, level)
"""


def cpu_seconds(work: Callable[[], Any]) -> float:
    """Of all that `work` starts, even the processes that outlive their parents, as the hosts of libraries may."""
    prctl = ctypes.CDLL(None).prctl
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    work()
    try:
        while True:
            os.wait()
    except ChildProcessError:
        prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def one_process_each(commands: list[Command], scratch: Path) -> float:
    def run_all() -> None:
        for command in commands:
            words = [str(scratch / "output") if word == os.devnull else word for word in command.arguments]
            subprocess.run(words, cwd=command.folder, check=True, capture_output=True)

    return cpu_seconds(run_all)


def cold(name: str, program: Path, project: Path, scratch: Path, target: float | None) -> float:
    """Returns the baseline's time. The two take turns, so that a drift in the machine's speed hits both."""
    commands = Kiln(program, project, scratch).commands()
    baseline = seconds = 0.0
    counts: dict[str, Any] = {}
    for turn in range(TURNS):
        kiln = Kiln(program, project, scratch / f"cold{turn}")
        seconds += cpu_seconds(lambda: counts.update(kiln.build()[1])) / TURNS
        baseline += one_process_each(commands[turn::TURNS], scratch)
    verdict(
        name,
        f"{counts['permutations']} permutations, {counts['compiled']} compiled: {seconds:.1f} s of CPU against "
        f"{baseline:.1f} s, {baseline / seconds:.1f}x",
        None if target is None else baseline / seconds >= target,
        f"{target}x",
    )
    return baseline


def with_keys(project: Path, keys: str) -> Path:
    file = project / "kiln.yaml"
    file.write_text(file.read_text().replace("defaults: {", f"defaults: {{ {keys},"))
    return project


def hlsl_flags(folder: Path, shaders: int, consulted: int, axes: int) -> Path:
    """As corpus.flags, in HLSL."""
    rng = random.Random(2)
    header = "".join(corpus.filter_function(f"filter{i}", rng) for i in range(shaders + consulted))
    files = {
        "common.hlsli": HLSL_HEAD + header.replace("vec4(0.0)", "0"),
        "kiln.yaml": f"defaults: {{ stage: compute, axes: {{ {corpus.flag_axes(axes)} }} }}\nshaders:\n",
    }
    for shader in range(shaders):
        calls = "".join(f"#ifdef F{i}\n    color = filter{i}(color, uv);\n#endif\n" for i in range(consulted))
        files[f"s{shader}.hlsl"] = (
            '#include "common.hlsli"\n[numthreads(8, 8, 1)] void main(uint2 id : SV_DispatchThreadID) {\n'
            f"    float2 uv = id / 512.0;\n    float4 color = filter{consulted + shader}(source[id], uv);\n"
            f"{calls}    result[id] = color;\n}}\n"
        )
        files["kiln.yaml"] += f"  - source: s{shader}.hlsl\n"
    return corpus.write(folder, files)


def installed(path: Path) -> bool:
    if not path.exists():
        verdict(path.name, f"skipped, since there is no {path}", None)
    return path.exists()


def glslc(program: Path, scratch: Path) -> None:
    compiler = program.with_name("compilers") / "shaderc/bin/glslc"
    if installed(compiler):
        project = with_keys(corpus.distinct(scratch / "project"), f"compiler: '{compiler}'")
        cold("glslc, no duplicates", program, project, scratch, 5)


def dxc(program: Path, scratch: Path) -> None:
    compiler = program.with_name("compilers") / "linux/dxc"
    if installed(compiler.with_name("libdxcompiler.so")):
        project = with_keys(hlsl_flags(scratch / "project", 8, 4, 6), f"compiler: '{compiler}', format: dxil")
        cold("dxc to DXIL", program, project, scratch, 8)


def slang_comment(program: Path, scratch: Path) -> None:
    compiler = program.with_name("slang") / "slangc"
    if not installed(compiler):
        return
    project = with_keys(hlsl_flags(scratch / "project", 8, 3, 3), f"compiler: '{compiler}'")
    kiln = Kiln(program, project, scratch)
    baseline = one_process_each(kiln.commands(), scratch)
    cpu_seconds(kiln.build)
    header = project / "common.hlsli"
    header.write_text("// A comment.\n" + header.read_text())
    seconds = cpu_seconds(kiln.build)
    verdict(
        "slangc, a comment",
        f"{seconds:.2f} s of CPU against {baseline:.1f} s, {baseline / seconds:.1f}x",
        baseline / seconds >= 10,
        "10x",
    )


CASES = [glslc, dxc, slang_comment]
