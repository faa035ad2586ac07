"""With a default project, Kiln gives the bytes of the plain compiler, called as its own manual says."""

import json
import shutil
from pathlib import Path

import pytest

from harness import run

RASTER = ["vs", "hs", "ds", "gs", "ps", "cs"]
MESHES = ["as", "ms"]
RAYS = ["rgen", "rsect", "rahit", "rchit", "rmiss", "rcall"]
GLSL_STAGES = [
    "vert",
    "tesc",
    "tese",
    "geom",
    "frag",
    "comp",
    "task",
    "mesh",
    "rgen",
    "rint",
    "rahit",
    "rchit",
    "rmiss",
    "rcall",
]
SLANG_STAGES = dict(zip(RASTER + MESHES, "vertex hull domain geometry fragment compute amplification mesh".split()))


@pytest.fixture
def compare(project):
    """Takes the project's defaults, and pairs of a shader's keys and the plain command, which writes to `out`."""
    shutil.copytree(Path(__file__).with_name("corpus"), project.folder, dirs_exist_ok=True)

    def compare(defaults, cases):
        shaders = [{"name": f"s{i}", **keys} for i, (keys, _) in enumerate(cases)]
        shipped = project.write({"kiln.yaml": json.dumps({"defaults": defaults, "shaders": shaders})}).shipped()
        for i, (keys, command) in enumerate(cases):
            run(*command.split(), cwd=project.folder)
            assert shipped[f"s{i}"] == (project.folder / "out").read_bytes(), keys
            (project.folder / "out").unlink()

    return compare


def glsl_cases(glslc):
    command = f"{glslc} -O --target-env=vulkan1.2 -o out"
    return [
        ({"source": "resources.frag", "defines": ["BOUND"]}, f"{command} -DBOUND resources.frag"),
        (
            {"source": "resources.frag", "bindings": "auto"},
            f"{command} -fauto-bind-uniforms -fauto-map-locations resources.frag",
        ),
    ] + [
        (
            {"source": "stages.glsl", "stage": stage, "defines": [stage]},
            f"{command} -fshader-stage={stage} -D{stage} stages.glsl",
        )
        for stage in GLSL_STAGES
    ]


def test_glsl_through_the_embedded_compiler(compare):
    compare({}, glsl_cases("glslc"))


def test_glsl_through_debians_glslc(compare):
    compare({"compiler": "glslc"}, glsl_cases("glslc"))


def test_glsl_through_todays_glslc(compare, glslc):
    compare({"compiler": str(glslc)}, glsl_cases(glslc))


def test_glsl_through_shadercs_library(compare, glslc):
    compare({"compiler": str(glslc.parent.parent / "lib/libshaderc.so.1")}, glsl_cases(glslc))


def test_glsl_through_a_command_for_glslang(compare):
    template = "glslangValidator -V --target-env {env} -S {stage} -D{define} -o {output} {source}"
    compare(
        {"command": template.split()},
        [
            (
                {"source": "stages.glsl", "stage": stage, "defines": [stage]},
                f"glslangValidator -V --target-env vulkan1.2 -S {stage} -D{stage} -o out stages.glsl",
            )
            for stage in GLSL_STAGES
        ],
    )


def hlsl_cases(command, model, stages):
    return [
        ({"source": "resources.hlsl", "stage": "pixel"}, f"{command} -T ps_{model} -E main resources.hlsl"),
        (
            {"source": "resources.hlsl", "stage": "pixel", "defines": ["BOUND"]},
            f"{command} -T ps_{model} -E main -D BOUND resources.hlsl",
        ),
    ] + [
        ({"source": source, "stage": stage, "entry": stage}, f"{command} -T {stage}_{model} -E {stage} {source}")
        for stage in stages
        for source in ["raster.hlsl" if stage in RASTER else "meshes.hlsl"]
    ]


def dxc_cases(dxc, format_name, stages):
    to_spirv = format_name == "spirv"
    command = f"{dxc} -Fo out" + " -spirv -fspv-target-env=vulkan1.2" * to_spirv
    cases = hlsl_cases(command, "6_5", stages)
    cases += [({"source": "rays.hlsl", "profile": "lib_6_5"}, f"{command} -T lib_6_5 rays.hlsl")]
    return cases + [
        ({"source": "rays.hlsl", "entry": stage}, f"{command} -T lib_6_5 -exports {stage} rays.hlsl")
        for stage in RAYS
        if not to_spirv
    ]


@pytest.mark.parametrize("format_name", ["dxil", "spirv"])
@pytest.mark.parametrize("file", ["dxc", "libdxcompiler.so"])
def test_hlsl_through_dxc(compare, dxc, file, format_name):
    compare({"compiler": str(dxc.with_name(file)), "format": format_name}, dxc_cases(dxc, format_name, RASTER + MESHES))


@pytest.mark.parametrize("format_name", ["dxil", "spirv"])
def test_hlsl_through_microsofts_dxcompiler(compare, windows, format_name):
    compare(
        {"compiler": str(windows / "dxcompiler.dll"), "format": format_name},
        dxc_cases(f"wine {windows}/dxc.exe", format_name, RASTER + MESHES),
    )


def test_hlsl_through_microsofts_d3dcompiler(compare, windows):
    # Model 5.0 has only eight slots for writable resources.
    compare(
        {"compiler": str(windows / "d3dcompiler_47.dll"), "format": "dxbc", "profile": "5_1"},
        hlsl_cases(f"wine {windows}/fxc.exe /Fo out", "5_1", RASTER),
    )


def test_slang_and_hlsl_through_slangc(compare, slangc):
    command = f"{slangc} -target spirv -o out"
    cases = [
        (
            {"source": source, "stage": "pixel", "defines": defines},
            f"{command} {source} -entry main -stage fragment" + " -DBOUND=1" * len(defines),
        )
        for source in ("resources.slang", "resources.hlsl")
        for defines in ([], ["BOUND"])
    ]
    # Kiln keeps an entry point's name, which slangc does when it is asked to.
    command += " -fvk-use-entrypoint-name"
    cases += [
        ({"source": source, "stage": stage, "entry": stage}, f"{command} {source} -entry {stage} -stage {name}")
        for stage, name in SLANG_STAGES.items()
        for source in ["raster.hlsl" if stage in RASTER else "meshes.hlsl"]
    ]
    cases += [({"source": "rays.hlsl", "entry": stage}, f"{command} rays.hlsl -entry {stage}") for stage in RAYS]
    compare({"compiler": "slangc"}, cases)


@pytest.mark.parametrize("value, starts_program", [("float16_t(0)", True), ("other", False)])
def test_glslcs_program_compiles_what_may_come_from_uninitialised_memory(project, glslc, value, starts_program):
    text = "#version 450\n#extension GL_EXT_shader_16bit_storage : require\n"
    text += "layout(binding = 0) buffer B { float16_t data, other; };\nvoid main() { data = %s; }\n"
    project.write({"kiln.yaml": f"shaders: [{{ source: s.comp, compiler: {glslc} }}]", "s.comp": text % "data"}).build()
    project.write({"s.comp": text % value})
    run("strace", "-f", "-e", "trace=execve", "-o", "trace", "kiln", "build", project.folder)
    assert (f'execve("{glslc}"' in Path("trace").read_text()) == starts_program
