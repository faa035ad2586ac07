"""The real dxc library for Linux, kept warm and through a program."""

import struct
from pathlib import Path

import pytest

from harness import files_in, kiln, kiln_json, run
from spirv_help import slots_in

PROJECT = """
    targets: { dx12: { format: dxil } }
    shaders: [{ name: s, source: s.hlsl, profile: ps_6_6, entry: shade, include: [inc],
                axes: { A: [1, 2], B: [0, 1], UNUSED: flag } }]
    """
SHADER = '#include "h.h"\n#if B > 5\n#endif\nfloat4 shade() : SV_Target { return A + H; }\n'
TEXTURED = """
    Texture2D albedo : register(t0);
    SamplerState wrap : register(s1);
    float4 main(float2 uv : TEXCOORD0) : SV_Target { return albedo.Sample(wrap, uv); }
    """
RAYS = Path(__file__).with_name("corpus") / "rays.hlsl"


def plain(project, arguments):
    run("dxc", "-Fo", "plain", *arguments.split(), cwd=project.folder)
    return (project.folder / "plain").read_bytes()


def parts_of(container):
    offsets = struct.unpack_from(f"<{struct.unpack_from('<I', container, 28)[0]}I", container, 32)
    return {
        container[at : at + 4].decode(): container[at + 8 :][: struct.unpack_from("<I", container, at + 4)[0]]
        for at in offsets
    }


@pytest.fixture
def built(project, dxc):
    counts = project.write({"kiln.yaml": PROJECT, "s.hlsl": SHADER, "inc/h.h": "#define H 7\n"}).build()
    assert [counts[key] for key in ("permutations", "jobs", "compiled", "shaders")] == [8, 4, 2, 2]
    return project


@pytest.fixture
def one(project, dxc):
    def one(keys, text=TEXTURED):
        return project.write(
            {"s.hlsl": text, "kiln.yaml": f"shaders: [{{ name: s, source: s.hlsl, compiler: dxc, {keys} }}]"}
        )

    return one


def test_what_comes_back(built):
    assert built.get("s", "A=2") == plain(built, "-T ps_6_6 -E shade -D A=2 -I inc s.hlsl")
    assert kiln_json("get", built.library, "s")["format"] == "dxil"
    assert built.build("--check")["checked"] == 8


def test_the_program_is_not_started_for_jobs(built, dxc):
    built.write({"inc/h.h": "#define H 8\n"})
    run("strace", "-f", "-e", "trace=execve", "-o", "trace", "kiln", "build", built.folder)
    started = Path("trace").read_text()
    assert "kiln-compiler-host" in started and f'execve("{dxc}"' not in started


@pytest.mark.parametrize(
    "text, words",
    [
        ('\n#include "gone.h"\n', "s.hlsl:2:10: error: 'gone.h' file not found"),
        (
            "\n\nfloat4 shade() : SV_Target { return WRONG; }",
            "s.hlsl:3:37: error: use of undeclared identifier 'WRONG'",
        ),
        ("float4 other() : SV_Target { return 1; }", "missing entry point definition"),
    ],
)
def test_a_failure_is_named_and_never_cached(built, text, words):
    built.write({"s.hlsl": text.encode()})
    assert words in built.fail() and words in built.fail()


def test_has_include_is_tracked(built):
    built.write({"inc/h.h": '#if __has_include("o.h")\n#define H 1\n#else\n#define H 2\n#endif\n'}).build()
    without = built.get("s")
    built.write({"inc/o.h": ""}).build()
    assert without != built.get("s") == plain(built, "-T ps_6_6 -E shade -D A=1 -I inc s.hlsl")


def test_headers_are_found_beside_any_includer(one):
    project = one("profile: ps_6_0, format: dxil", '#include "lib/top.h"\nfloat4 main() : SV_Target { return N; }')
    project.write({"lib/top.h": '#include "detail/d.h"', "lib/detail/d.h": '#include "n.h"', "lib/n.h": "#define N 3"})
    assert project.shipped()["s"] == plain(project, "-T ps_6_0 s.hlsl")


@pytest.mark.parametrize(
    "keys, words",
    [
        ("compiler: tools/dxc", "project/tools/dxc"),
        ("compiler: tools/libdxcompiler.so", "project/tools/libdxcompiler.so"),
        ("compiler: ./libdxcompiler.so", "project/libdxcompiler.so is not a working library of dxc"),
        ("compiler: slangc", "slangc; put it on the PATH"),
        ("compiler: ./slangc", "is not a working slangc"),
        ("compiler: dxc, compiler_version: '1.9'", "is 1.7"),
        ("compiler: gcc", "use `command`"),
        ("compiler: shaderc", "shaderc cannot compile HLSL for dxil"),
        ("args: ['@more.txt']", "could not track"),
        ("args: [more.hlsl]", "could not track"),
        ("args: [-Fh, out.h]", "would be lost"),
        ("args: ['{TYPO}']", "cannot fill in {TYPO}"),
        ("command: [cp, -I/usr/include, '{source}', '{output}']", "could not track"),
    ],
)
def test_a_missing_or_wrong_compiler_is_an_error(built, dxc, keys, words, monkeypatch):
    monkeypatch.setenv("PATH", f"{dxc.parent}:/usr/bin")
    built.write(
        {
            "kiln.yaml": PROJECT.replace("dxil", f"dxil, {keys}"),
            "slangc": "#!/bin/sh\necho hello\n",
            "libdxcompiler.so": "text",
        }
    )
    (built.folder / "slangc").chmod(0o755)
    error = built.fail()
    assert words in error.replace("/./", "/") and error.startswith("kiln.yaml:"), error


def test_explain_prints_the_external_command(built, tmp_path):
    run("sh", "-c", kiln("explain", built.folder, "s", "A=2").stdout.split(":\n")[-1])
    assert built.get("s", "A=2") == (tmp_path / "out.spv").read_bytes()


@pytest.mark.parametrize(
    "args, slots",
    [
        ("-fvk-bind-register, t0, 0, 5, 1, -fvk-bind-register, s1, 0, 6, 2", [(1, 5), (2, 6)]),
        ("-fvk-t-shift, 100, 0", [(0, 1), (0, 100)]),
    ],
)
def test_the_users_own_binding_flags_are_taken(one, args, slots):
    assert slots_in(one(f"stage: pixel, args: [{args}]").shipped()["s"]) == slots


def test_a_ray_stage_has_only_its_own_entry_point(one):
    project = one("entry: rmiss", RAYS.read_text())
    project.build()
    assert project.disassemble("s").count("OpEntryPoint") == 1 and '"rmiss"' in project.disassemble("s")
    run("spirv-val", "--target-env", "vulkan1.2", "-", input=project.get("s"), text=False)
    for format_name in ("spirv", "dxil"):
        assert "rmis" in one(f"format: {format_name}, stage: miss, entry: rmis", RAYS.read_text()).fail()


@pytest.mark.parametrize(
    "head, args",
    [
        ("#pragma pack_matrix(row_major)\n#pragma warning(disable : 3205)\n", ""),
        ("#if 0\n#extension GL_EXT_something : require\n#endif\n", ""),
        ('static const string name = "a  b";\n#if B\nstatic  int  unused;\n#else\nstatic int unused ;\n#endif\n', ""),
        ("", "-all-resources-bound, -Ges, /Zpr"),
    ],
)
def test_pragmas_strings_and_flags_leave_merging_on(built, head, args):
    built.write({"s.hlsl": head + SHADER, "kiln.yaml": PROJECT.replace("dxil", f"dxil, args: [{args}]")})
    assert "Merging is off" not in built.kiln("explain").stdout
    assert built.build("--check", "--cache", "empty")["compiled"] == 2


@pytest.mark.parametrize(
    "head",
    [
        "#if ROWS\n#pragma pack_matrix(row_major)\n#endif\n",
        "#if ROWS\n#define ORDER row_major\n#else\n#define ORDER column_major\n#endif\n#pragma pack_matrix(ORDER)\n",
        '#if ROWS\n_Pragma("pack_matrix(row_major)")\n#endif\n',
    ],
)
def test_jobs_that_differ_in_a_pragma_are_not_merged(one, head):
    text = head + "float4x4 m;\nfloat4 main(float4 p : P) : SV_Target { return mul(m, p); }\n"
    project = one("format: dxil, profile: ps_6_0, axes: { ROWS: [0, 1] }", text)
    project.build()
    for rows in (0, 1):
        assert project.get("s", f"ROWS={rows}") == plain(project, f"-T ps_6_0 -D ROWS={rows} s.hlsl")


def test_an_argument_that_names_a_macro_keeps_that_axis(one):
    project = one(
        "format: dxil, profile: ps_6_0, args: [-rootsig-define, RS], "
        """axes: { RS: ['"RootFlags(0)"', '"RootFlags(DENY_HULL_SHADER_ROOT_ACCESS)"'], UNUSED: flag }""",
        "float4 main() : SV_Target { return 1; }",
    )
    counts = project.build("--check")
    assert (counts["compiled"], counts["shaders"]) == (2, 2)


def test_explain_says_why_merging_is_off(built):
    built.write({"kiln.yaml": PROJECT.replace("dxil", "dxil, debug: true")})
    assert "Merging is off: debug info records" in built.kiln("explain").stdout
    assert "debug info" in kiln_json("explain", built.folder)["entries"][0]["unmerged"][0]


def test_defines_and_folders_may_be_written_with_slashes(built):
    text = PROJECT.replace("include: [inc]", "args: [/I, inc, /DMORE=UNUSED+0, /D, 'LESS={A}']")
    built.write(
        {"kiln.yaml": text.replace("UNUSED: flag", "UNUSED: [0, 9]"), "inc/h.h": "#define H MORE - LESS\n"}
    ).build()
    assert built.get("s", "A=2", "UNUSED=9") == plain(
        built, "-T ps_6_6 -E shade -D A=2 -D MORE=9 -D LESS=2 -I inc s.hlsl"
    )


def test_a_mesh_shader_gets_a_model_that_has_them(one):
    project = one("stage: mesh, entry: ms, env: vulkan1.1", RAYS.with_name("meshes.hlsl").read_text())
    assert project.shipped()["s"] == plain(project, "-spirv -fspv-target-env=vulkan1.1 -T ms_6_5 -E ms s.hlsl")


@pytest.mark.parametrize("args", ["", "-Zs", "-Zss"])
def test_a_pdb_is_kept_apart_and_the_code_is_as_without_it(one, args):
    project = one(f"format: dxil, profile: ps_6_0, debug: separate, args: [{args}]")
    assert project.shipped()["s"] == plain(project, "-T ps_6_0 s.hlsl")
    pdb = project.get("s", "--debug")
    assert pdb.startswith(b"Microsoft C/C++ MSF") and files_in(project.folder / "files")["vulkan/s.pdb"] == pdb
    if args != "-Zss":
        assert parts_of(project.get("s"))["HASH"][4:] in pdb


def test_spirv_debug_flags_stay_out_of_the_shipped_module(one):
    project = one("profile: ps_6_0, debug: separate, args: [-fspv-debug=source]")
    assert project.shipped()["s"] == plain(project, "-spirv -fspv-target-env=vulkan1.2 -T ps_6_0 s.hlsl")
    assert b"albedo.Sample" in project.get("s", "--debug")


@pytest.mark.parametrize("level", ["-O0", "-O1", "-Od"])
def test_a_level_in_args_is_dxcs_own(one, level):
    project = one(f"format: dxil, profile: ps_6_0, args: [{level}]")
    assert project.shipped()["s"] == plain(project, f"-T ps_6_0 {level} s.hlsl")


def test_a_root_signature_alone(one):
    project = one("format: dxil, profile: rootsig_1_1, entry: RS", '#define RS "CBV(b0)"\n')
    assert project.shipped()["s"] == plain(project, "-T rootsig_1_1 -E RS s.hlsl")
    assert list(parts_of(project.get("s"))) == ["RTS0"]


def test_stripped_reflection_is_kept_beside_the_code(one):
    project = one("format: dxil, profile: ps_6_0, args: [-Qstrip_reflect, -Fre, s.refl]")
    assert project.shipped()["s"] == plain(project, "-T ps_6_0 -Qstrip_reflect -Fre plain.refl s.hlsl")
    expected = (project.folder / "plain.refl").read_bytes()
    assert project.get("s", "--debug") == files_in(project.folder / "files")["vulkan/s.reflection"] == expected


def test_a_validation_failure_has_no_empty_error(one):
    text = '[RootSignature("")]\n' + TEXTURED.strip().splitlines()[-1]
    error = one("format: dxil, profile: ps_6_0", "Texture2D albedo; SamplerState wrap;\n" + text).fail()
    assert "not fully bound in root signature" in error and "validation errors" not in error


def test_the_stage_and_entry_point_that_the_source_states(one):
    project = one("format: dxil", '[shader("compute")] [numthreads(2, 1, 1)] void fill() {}')
    assert project.shipped()["s"] == plain(project, "-T cs_6_5 -E fill s.hlsl")
    shader = kiln_json("get", project.library, "s")
    assert (shader["stage"], shader["entry"]) == ("compute", "fill")
    assert "rgen (ray_generation), rsect" in one("format: dxil", RAYS.read_text()).fail()


@pytest.mark.parametrize("compiler, number", [("dxc", "[-Wconversion]"), ("slangc", "[E30081]")])
def test_a_comment_compiles_nothing_and_moves_the_warnings(project, request, compiler, number):
    request.getfixturevalue(compiler)
    header = "#pragma pack_matrix(column_major)\nint cut(float4 v) {\n    half2 h = v;\n    return v.x + h.x;\n}\n"
    project.write(
        {
            "s.ps.hlsl": '#include "h.h"\nfloat4 main(float4 v : V) : SV_Target { return cut(v); }\n',
            "h.h": header if compiler == "dxc" else header.replace("h = v", "h = 1"),
            "kiln.yaml": f"shaders: [{{ source: s.ps.hlsl, compiler: {compiler} }}]",
        }
    )
    before = [item for item in project.build()["diagnostics"] if item["file"] == "h.h"]
    assert any(item["message"].endswith(number) for item in before)
    counts = project.write({"h.h": "/* Two\nlines. */\n" + (project.folder / "h.h").read_text()}).build()
    after = [item for item in counts["diagnostics"] if item["file"] == "h.h"]
    assert counts["compiled"] == 0 and after == [{**item, "line": item["line"] + 2} for item in before]
