"""Translated targets, paired stages, debug info kept apart, and the outputs beside the library."""

import re

import pytest

from harness import BUILD, ROOT, compute, files_in, kiln_json, run

PIXEL = """
    cbuffer Light : register(b0) { float4 tint; };
    Texture2D albedo : register(t1);
    SamplerState wrap : register(s2);
    float4 main(float2 uv : TEXCOORD0) : SV_Target { return albedo.Sample(wrap, uv) * tint * N; }
    """


def test_one_library_holds_every_format(project, dxc, windows, monkeypatch):
    monkeypatch.setenv("KILN_FXC", str(windows / "d3dcompiler_47.dll"))
    project.write(
        {
            "s.ps.hlsl": PIXEL,
            "kiln.yaml": """
        targets: { vulkan: {}, dx12: { format: dxil }, dx11: { format: dxbc },
                   metal: { format: msl }, gles: { format: glsl_es }, fx: { format: hlsl } }
        shaders: [{ name: s, source: s.ps.hlsl, reflect: true, axes: { N: [2, 3] } }]
        """,
        }
    )
    assert project.build("--check")["permutations"] == 12
    metal = kiln_json("get", project.library, "s", "--target", "metal")
    text = project.get("s", "--target", "metal").decode()
    assert (metal["format"], metal["entry"]) == ("msl", "main0") and " main0(" in text
    index = next(item["binding"] for item in metal["reflection"] if item["name"] == "albedo")
    assert f"albedo [[texture({index})]]" in text
    gles = project.get("s", "N=3", "--target", "gles").decode()
    assert "uniform Light" in gles and "sampler2D albedo" in gles and "3.0" in gles
    run("glslangValidator", "--stdin", "-S", "frag", input=gles)
    run("glslc", "-xhlsl", "-fshader-stage=frag", "-", "-o", "x.spv", input=project.get("s", "--target", "fx").decode())


def test_the_version_of_a_format_is_part_of_the_job(project):
    text = "shaders: [{ name: s, source: s.comp, format: glsl_es, format_version: %s }]"
    project.write({"s.comp": compute("data[0] = 1;"), "kiln.yaml": text % "310"}).build()
    project.write({"kiln.yaml": text % "320"}).build()
    assert project.get("s").startswith(b"#version 320 es")
    assert "cannot translate this to glsl_es 100" in project.write({"kiln.yaml": text % "100"}).fail()


def test_debug_info_apart_leaves_the_shipped_code_alone(project):
    text = "shaders: [{ name: s, source: s.comp, debug: %s }]"
    project.write({"s.comp": compute("data[0] = 1; // a remark"), "kiln.yaml": text % "false"}).build()
    shipped = project.get("s")
    project.write({"kiln.yaml": text % "separate"}).build("--check")
    assert project.get("s") == shipped and b"a remark" in project.get("s", "--debug")
    project.write({"s.comp": compute("data[0] = 1; // another")}).build()
    assert project.get("s") == shipped and b"another" in project.get("s", "--debug")


PAIR = """
    defaults: { bindings: %s, pair: mesh, axes: { FOG: flag } }
    shaders: [{ name: v, source: s.vert }, { name: p, source: s.frag }]
    """
VERTEX = (
    "#version 450\n#ifdef FOG\nout float fog;\n#endif\nout mat3 frame;\nout vec2 uv;\n"
    "void main() {\n#ifdef FOG\nfog = 1;\n#endif\nframe = mat3(1); uv = vec2(2); }\n"
)
FRAGMENT = (
    "#version 450\nin vec2 uv;\nin mat3 frame;\nout vec4 color;\nvoid main() { color = vec4(frame[0].xy, uv); }\n"
)


def test_paired_stages_get_matching_locations(project):
    project.write({"kiln.yaml": PAIR % "auto", "s.vert": VERTEX, "s.frag": FRAGMENT}).build("--check")
    for fog in ("FOG=0", "FOG=1"):
        written, read = (
            {
                item["name"]: item["binding"]
                for item in kiln_json("get", project.library, name, fog)["reflection"]
                if item["kind"] == kind
            }
            for name, kind in (("v", "output"), ("p", "input"))
        )
        assert read.items() <= written.items() and len(read) == 2
        assert set(re.findall(r"Location (\d+)", project.disassemble("v", fog))) == set(map(str, written.values()))
        run("spirv-val", "-", input=project.get("v", fog), text=False)
    project.assert_as_clean_build()


@pytest.mark.parametrize(
    "mode, vertex, fragment, words",
    [
        (
            "auto",
            VERTEX,
            FRAGMENT.replace("uv", "uvs"),
            "reads uvs and the vertex shader writes nothing of that name; did you mean 'uv'",
        ),
        ("auto", VERTEX, FRAGMENT.replace("vec2 uv", "vec3 uv").replace(", uv", ", uv.xy"), "float3"),
        (
            "explicit",
            "#version 450\nlayout(location = 0) out vec2 uv;\nvoid main() { uv = vec2(1); }\n",
            "#version 450\nlayout(location = 1) in vec2 uv;\n"
            "layout(location = 0) out vec2 c;\nvoid main() { c = uv; }\n",
            "at location 1",
        ),
    ],
)
def test_stages_that_cannot_fit_are_an_error(project, mode, vertex, fragment, words):
    assert words in project.write({"kiln.yaml": PAIR % mode, "s.vert": vertex, "s.frag": fragment}).fail()


def test_loose_files_and_headers(project, tmp_path):
    text = "chunks: { exact: true }\nshaders: [{ name: ../post/s, source: s.comp, axes: { N: %s } }]"
    outputs = ("--files", tmp_path / "files", "--headers", tmp_path / "headers")
    project.write({"s.comp": compute("data[0] = N;"), "kiln.yaml": text % "[1, 2]"}).build(*outputs)
    kept = tmp_path / "files/vulkan/%2E./post/s.N=1.spv"
    assert kept.read_bytes() == project.get("../post/s")
    before = kept.stat().st_mtime_ns
    (tmp_path / "files/mine.txt").touch()
    project.write({"kiln.yaml": text % "[1, 3]"}).build(*outputs)
    assert sorted(name[-7:] for name in files_in(tmp_path / "files") if name[0] != ".") == [
        "N=1.spv",
        "N=3.spv",
        "ine.txt",
    ]
    assert kept.stat().st_mtime_ns == before
    kept.unlink()
    assert not project.build(*outputs)["up_to_date"] and kept.exists()
    header = next((tmp_path / "headers").rglob("*N=3.spv.h"))
    symbol = re.search(r"kiln_\w+", header.read_text())[0]
    (tmp_path / "a.c").write_text(
        f'#include "{header}"\n#include <stdio.h>\nint main(void) {{ fwrite({symbol}, sizeof {symbol}, 1, stdout); }}\n'
    )
    run("cc", "-Wall", "-Werror", "a.c")
    assert run("./a.out", text=False).stdout == project.get("../post/s", "N=3")


@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_axes_header_fetches_without_strings_and_refuses_other_axes(project, tmp_path, language):
    text = "shaders: [{ name: post/blur, source: s.comp, axes: { RADIUS: %s, HDR: flag } }]"
    project.write({"s.comp": compute("data[0] = RADIUS;"), "kiln.yaml": text % "[-1, 1, 2.5]"}).build(
        "--axes-header", tmp_path / "shaders.h"
    )
    (tmp_path / "a.c").write_text("""
        #include "shaders.h"
        #include <stdio.h>
        int main(int argc, char **argv) {
            kiln_library_desc desc;
            memset(&desc, 0, sizeof desc);
            desc.path = argv[argc - 1];
            desc.reporter = kiln_stderr_reporter();
            kiln_library *library;
            const kiln_shader *shader;
            return kiln_library_open(&desc, &library) ||
                   shaders_post_blur_fetch(library, SHADERS_POST_BLUR_RADIUS_2_5, SHADERS_POST_BLUR_HDR_0, &shader) ||
                   !fwrite(shader->code, shader->code_size, 1, stdout);
        }""")
    archives = [BUILD / "src/runtime/libkiln_library.a", BUILD / "src/libkiln_core.a"]
    run(
        "cc",
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-I{ROOT}/include",
        "-x",
        language,
        "a.c",
        "-x",
        "none",
        *archives,
        "-lzstd",
    )
    assert run("./a.out", project.library, text=False).stdout == project.get("post/blur", "RADIUS=2.5")
    project.write({"kiln.yaml": text % "[1, 2.5, -1]"}).build()
    assert "axes" in run("./a.out", project.library, status=1).stderr


def test_members_of_one_name_in_nested_structs_get_locations_of_their_own(project):
    text = """
        struct L { float2 uv; };
        struct Out { float4 position : SV_Position; L a : TEXCOORD0; L b : TEXCOORD1; };
        struct In { L b : TEXCOORD1; L a : TEXCOORD0; };
        Out vs() { Out o; o.position = 1; o.a.uv = 2; o.b.uv = 3; return o; }
        float4 ps(In i) : SV_Target { return float4(i.a.uv, i.b.uv); }
        """
    project.write(
        {
            "s.hlsl": text,
            "kiln.yaml": """
        defaults: { source: s.hlsl, bindings: auto, pair: mesh, debug: separate }
        shaders: [{ name: v, stage: vertex, entry: vs }, { name: p, stage: pixel, entry: ps }]
        """,
        }
    ).build()
    items = kiln_json("get", project.library, "p")["reflection"]
    assert {item["name"]: item["binding"] for item in items if item["kind"] == "input"} == {"i.a.uv": 0, "i.b.uv": 1}
    assert "%i_a_uv Location 0" in project.disassemble("p", "--debug")
