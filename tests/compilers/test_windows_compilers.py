"""Microsoft's own DLLs, kept warm under Wine."""

import pytest

from harness import files_in, kiln_json, run

SHADER = '#include "sub/h.h"\n#if B > 5\n#endif\nfloat4 main() : SV_Target { return A + H; }\n'


@pytest.fixture
def one(project, windows):
    def one(library, keys):
        return project.write(
            {
                "s.ps.hlsl": SHADER,
                "sub/h.h": "#define H 7\n",
                "kiln.yaml": f"""
            shaders: [{{ name: s, source: s.ps.hlsl, compiler: {windows / library}, axes: {{ A: [1, 2], B: [0, 1] }},
                        {keys} }}]""",
            }
        )

    return one


@pytest.mark.parametrize(
    "library, format_name, command",
    [("dxcompiler.dll", "dxil", "dxc.exe -T ps_6_5"), ("d3dcompiler_47.dll", "dxbc", "fxc.exe /T ps_5_0")],
)
def test_jobs_merge_and_the_code_is_signed(one, windows, library, format_name, command):
    project = one(library, f"format: {format_name}")
    counts = project.build("--check")
    assert (counts["jobs"], counts["compiled"], counts["warnings"]) == (4, 2, 0)
    run("wine", *f"{windows}/{command} -D A=2 -Fo plain s.ps.hlsl".split(), cwd=project.folder)
    assert project.get("s", "A=2") == (project.folder / "plain").read_bytes()
    assert any(project.get("s")[4:20])


@pytest.mark.parametrize(
    "library, keys, version",
    [("dxcompiler.dll", "format: dxil", "1.9.2602"), ("d3dcompiler_47.dll", "format: dxbc", "10.0.22621")],
)
def test_releases_are_told_apart(one, library, keys, version):
    one(library, f"{keys}, compiler_version: {version}").build()
    assert f"is {version}" in one(library, f"{keys}, compiler_version: {version[:-1]}").fail()


def test_spirv_1_4_is_had_with_the_default_env(one):
    project = one("dxcompiler.dll", "spirv: '1.4'")
    project.build()
    assert project.get("s")[4:8] == bytes([0, 4, 1, 0])


def test_dxcs_program_tells_its_whole_version(project, windows):
    project.write(
        {
            "dxc": f'#!/bin/sh\nexec wine {windows}/dxc.exe "$@"\n',
            "s.ps.hlsl": "float4 main() : SV_Target { return 1; }",
            "kiln.yaml": "shaders: [{ source: s.ps.hlsl, compiler: ./dxc, compiler_version: 1.9.2602.17 }]",
        }
    )
    (project.folder / "dxc").chmod(0o755)
    assert project.build()["shaders"] == 1


def test_fxcs_diagnostics_have_the_projects_names_and_their_numbers(one):
    project = one("d3dcompiler_47.dll", "format: dxbc")
    project.write({"sub/h.h": b"#define H 7\nstatic float2 cut = float3(1, 2, 3);\n"})
    assert "sub/h.h:2:15: warning: implicit truncation of vector type [X3206]" in project.kiln("build").stderr
    assert (
        "sub/h.h:3:18: error: undeclared identifier 'gone' [X3004]"
        in project.write({"sub/h.h": b"#define H 7\n\nstatic float f = gone;\n"}).fail()
    )


def test_fxcs_pdb_is_the_one_that_its_code_names(one):
    project = one("d3dcompiler_47.dll", "format: dxbc, debug: separate")
    project.shipped()
    pdb = project.get("s", "--debug")
    assert pdb.startswith(b"Microsoft C/C++ MSF") and pdb in files_in(project.folder / "files").values()
    assert b".pdb" in project.get("s") and b"SPDB" not in project.get("s")


def test_an_argument_that_the_library_cannot_carry_out_is_refused(one):
    assert "does not take '/Lx'" in one("d3dcompiler_47.dll", "format: dxbc, args: [/Lx]").fail()


def test_a_macro_of_the_target_does_not_merge_jobs_wrongly(one):
    project = one("dxcompiler.dll", "format: spirv")
    project.write(
        {"sub/h.h": "#if defined(__spirv__) && __SHADER_TARGET_MINOR == 5\n#define H B\n#else\n#define H 0\n#endif\n"}
    )
    assert project.build("--check")["shaders"] == 3
    assert kiln_json("explain", project.folder)["entries"][0]["unmerged"] == []
