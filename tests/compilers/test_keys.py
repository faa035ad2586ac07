"""Every key against every compiler: it takes effect, or it is refused at its place in the project file."""

import json

import pytest

from harness import ROOT, files_in, kiln_json

GLSL = """#extension GL_GOOGLE_include_directive : require
#include "h.h"
layout(binding = 0) uniform Frame { vec4 tint; };
layout(binding = 1) uniform texture2D albedo;
layout(binding = 2) uniform sampler wrap;
layout(binding = 3) buffer Results { vec4 results[]; };
LOCATION out vec4 color;
vec4 twice(vec4 v) { for (int i = 0; i < 2; i++) v += v * tint; return v; }
void main() { color = results[N] = twice(textureLod(sampler2D(albedo, wrap), tint.xy, 0)) + __VERSION__; }
"""
HLSL = """#include "h.h"
cbuffer Frame : register(b0) { float4 tint; };
Texture2D albedo : register(t1);
SamplerState wrap : register(s2);
RWStructuredBuffer<float4> results : register(u3);
float4 twice(float4 v) { for (int i = 0; i < 2; i++) v += v * tint; return v; }
float4 main() : RESULT { return results[N] = twice(albedo.SampleLevel(wrap, tint.xy, 0)) + twice(tint); }
float4 other() : RESULT { return 1; }
"""
HEADER = """#ifndef N
#define N %d
#endif
#ifndef RESULT
#define RESULT SV_Target
#endif
#ifndef LOCATION
#define LOCATION layout(location = 1)
#endif
"""

COMMAND = "glslangValidator -V -S {stage} -D{define} -I{include} {args} -o {output} {source}".split()
COMPILERS = {
    "embedded-glsl": {"source": "s.glsl"},
    "embedded-hlsl": {"source": "s.hlsl"},
    "glslc": {"source": "s.glsl", "compiler": "glslc"},
    "slangc": {"source": "s.hlsl", "compiler": "slangc"},
    "dxc-spirv": {"source": "s.hlsl", "compiler": "dxc"},
    "dxc-dxil": {"source": "s.hlsl", "compiler": "dxc", "format": "dxil"},
    "fxc": {"source": "s.hlsl", "compiler": "fxc", "format": "dxbc"},
    "command": {"source": "s.glsl", "command": COMMAND},
}

# A letter for each of COMPILERS:
#   E  the shader's code or what the library says of it changes
#   R  the build is refused
#   K  it enters the compiler's identity
#   =  the compiler does that unasked
TABLE = [
    ("EEEEEEEE", {"defines": {"N": 5}}),
    ("EEEEEEEE", {"include": ["more", "inc"]}),
    ("EEEEEEEE", {"preamble": "#define N 5"}),
    ("EEEEEEEE", {"stage": "vertex", "defines": {"RESULT": "SV_Position"}}),
    ("REREEEEE", {"entry": "other"}),
    ("R=R=====", {"language": "hlsl"}),
    ("EEEEEEER", {"optimize": "none"}),
    ("EEEEEEER", {"debug": True}),
    ("EEEEEEER", {"debug": "separate"}),
    ("EEEEERRE", {"reflect": True}),
    ("EEEEERRE", {"pair": "mesh"}),
    ("E=E====R", {"bindings": "auto", "defines": {"LOCATION": ""}}),
    ("EEEEERRE", {"env": "vulkan1.0"}),
    ("EEEEERR=", {"spirv": "1.0"}),
    *(("EEEEERRR", {"shifts": {letter: 4}}) for letter in "btsu"),
    ("EEEEEERE", {"format": "msl"}),
    ("RRRRRRRR", {"format_version": "2.4"}),
    ("ERERRRRR", {"profile": "460core"}),
    ("RRREEERR", {"profile": "6_6"}),
    ("RRREERER", {"profile": "5_1"}),
    ("RRRRRRRR", {"compiler_version": "0.1"}),
    ("RRKKKKKK", {"compiler_files": ["inc/h.h"]}),
    ("RRKKKKKK", {"compiler_environment": ["SOME=value"]}),
    ("RRRRRRRR", {"args": ["--no-such-flag"]}),
]
# These say which shaders and permutations there are, and which compiler is meant.
OTHER_KEYS = {"name", "source", "axes", "variants", "where", "when", "compiler", "command"}


def test_the_table_has_every_key():
    schema = json.loads((ROOT / "schemas/project.schema.json").read_text())
    keys = next(part["properties"] for part in schema["$defs"].values() if "optimize" in part.get("properties", {}))
    assert {key for _, row in TABLE for key in row} | OTHER_KEYS == set(keys) | {"name", "when"}


@pytest.mark.parametrize("column, name", list(enumerate(COMPILERS)))
def test_each_key_takes_effect_or_is_refused(project, request, monkeypatch, column, name):
    if name == "fxc":
        monkeypatch.setenv("KILN_FXC", str(request.getfixturevalue("windows") / "d3dcompiler_47.dll"))
    elif name == "glslc":
        monkeypatch.setenv("KILN_GLSLC", str(request.getfixturevalue("glslc")))
    elif name.startswith(("dxc", "slangc")):
        request.getfixturevalue(name.split("-")[0])
    project.write({"s.glsl": GLSL, "s.hlsl": HLSL, "inc/h.h": HEADER % 1, "more/h.h": HEADER % 2})

    def build(keys):
        shader = {"name": "s", "stage": "pixel", "include": ["inc"], **COMPILERS[name], **keys}
        if shader["source"] == "s.glsl":
            shader["preamble"] = "#version 450\n" + keys.get("preamble", "")
        project.write({"kiln.yaml": json.dumps({"shaders": [shader]})})
        return kiln_json("build", project.folder, status=None)

    assert build({})["shaders"] == 1
    usual = files_in(project.library)

    def outcome(keys):
        counts = build(keys)
        errors = [item for item in counts["diagnostics"] if item["severity"] == "error"]
        if errors:
            return "R"
        if files_in(project.library) != usual:
            return "E"
        return "K" if counts["compiled"] and any(key.startswith("compiler_") for key in keys) else "="

    found = [(outcome(keys), row[column], keys) for row, keys in TABLE]
    wrong = [f"{keys} gives {got}" for got, expected, keys in found if got != expected]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("flag", ["-finvert-y", "-fhlsl-functionality1", "-fhlsl-16bit-types"])
def test_a_flag_for_hlsl_is_refused_for_glsl(project, flag):
    project.write(
        {
            "s.vert": "#version 450\nvoid main() { gl_Position = vec4(1); }\n",
            "kiln.yaml": f"shaders:\n- source: s.vert\n  args: [{flag}]\n",
        }
    )
    assert project.fail().startswith(
        f"kiln.yaml:3:10: error: `{flag}` would have no effect on any shader: it is for HLSL"
    )


def test_a_key_that_many_share_need_only_take_effect_for_one(project, dxc):
    project.write(
        {
            "s.ps.hlsl": "float4 main() : SV_Target { return 1; }",
            "kiln.yaml": """
        defaults: { reflect: true, shifts: { t: 10 } }
        targets: { vulkan: {}, dx12: { format: dxil } }
        shaders: [{ source: s.ps.hlsl }]
        """,
        }
    )
    assert project.build()["shaders"] == 2 and project.build("--target", "dx12", "-o", "part")["shaders"] == 1


@pytest.mark.parametrize(
    "outer, inner, level", [("args: [-O0]", "optimize: size", "-Os"), ("optimize: size", "args: [-O0]", "-O0")]
)
def test_the_more_specific_level_wins(project, outer, inner, level):
    project.write(
        {
            "s.comp": "#version 450\nvoid main() {}\n",
            "kiln.yaml": f"defaults: {{ compiler: glslc, {outer} }}\nshaders: [{{ source: s.comp, {inner} }}]",
        }
    )
    assert [word for word in project.kiln("explain", "--commands").stdout.split() if word.startswith("-O")] == [level]


@pytest.mark.parametrize(
    "outer, inner, key",
    [
        ("args: [-fspv-target-env=vulkan1.1]", "env: vulkan1.0", "env"),
        ("args: [-T, ps_6_0]", "profile: 6_6", "profile"),
        ("", "entry: main, args: [-E, other]", "entry"),
        ("", "optimize: none, args: [-O3]", "optimize"),
        ("", "stage: pixel, profile: cs_6_0", "profile"),
        ("env: vulkan1.0", "args: [-fspv-target-env=vulkan1.1]", None),
        ("profile: cs_6_0", "stage: pixel", None),
        ("", "profile: 6_0, args: [-T, ps_6_0]", None),
    ],
)
def test_a_key_is_overruled_only_by_what_is_more_specific(project, dxc, outer, inner, key):
    text = f"defaults: {{ compiler: dxc, {outer} }}\nshaders: [{{ source: s.ps.hlsl, {inner} }}]"
    project.write({"s.ps.hlsl": HLSL, "h.h": HEADER % 1, "kiln.yaml": text})
    assert f"`{key}` would have no effect" in project.fail() if key else project.build()["shaders"] == 1
