"""kiln-shadermake: ShaderMake's names and formats, and none of its faults."""

import re
import shutil
import struct
from pathlib import Path

import pytest

from harness import files_in, kiln, kiln_json, run

OUT = Path("out")
# Each name stands for a number of its own until a macro takes its place.
SHADER = """static const float x = 11, y = 12, DEFAULT = 13;
#include "h.h"
#ifndef A
#define A DEFAULT
#endif
#ifndef G
#define G DEFAULT
#endif
#if __SHADER_TARGET_STAGE == __SHADER_STAGE_MESH && __SHADER_TARGET_MAJOR
[numthreads(1, 1, 1)] [outputtopology("line")] void main() {}
#elif __SHADER_TARGET_STAGE == __SHADER_STAGE_VERTEX && __SHADER_TARGET_MAJOR
float4 main() : SV_Position { return 0; }
#else
float4 main() : SV_Target { return float4(A, G, H, 0); }
#endif
"""
COMPUTE = "[numthreads(1, 1, 1)] void main() {}\n[numthreads(2, 1, 1)] void go() {}\n"


def plain(project, arguments):
    run("dxc", "-Fo", "plain", *arguments.split(), "a.hlsl", cwd=project.folder)
    return (project.folder / "plain").read_bytes()


@pytest.fixture
def make(project, dxc):
    def shadermake(config, *arguments, status=0, platform="DXIL", compiler=dxc):
        project.write({"s.cfg": config.encode()})
        return run(
            "kiln-shadermake",
            "-p",
            platform,
            "-c",
            "project/s.cfg",
            "-o",
            OUT,
            "--compiler",
            compiler,
            *arguments,
            status=status,
        )

    project.write(
        {
            "a.hlsl": SHADER.replace("\n", "\r\n").encode(),
            "h.h": '#ifndef H\n#define H 1\n#include "h.h"\n#endif\n',
            "d/b.cs.hlsl": COMPUTE,
        }
    )
    return shadermake


def read_blob(data):
    assert data[:4] == b"NVSP"
    entries, at = {}, 4
    while at < len(data):
        key_size, code_size = struct.unpack_from("<II", data, at)
        at += 8 + key_size + code_size
        entries[data[at - code_size - key_size : at - code_size].decode()] = data[at - code_size : at]
    return entries


def test_names_blobs_and_headers(make):
    make(
        "// comment\r\na.hlsl -T ps -D A={0,1}\r\n\ta.hlsl  -T ps -s _2 -D B=0 -D A=x\nd/b.cs.hlsl -T cs -E go -s _z\n"
        "d/b.cs.hlsl -T cs -o sub -D USE_SKIN=0 -D ALPHA_TEST=1\n",
        "-bBH",
        "--header",
    )
    files = files_in(OUT)
    stems = ["a", "a_AA616720", "a_277D96FC", "a_2", "a_2_FA5BAD81", "d/b.cs_go_z", "sub/b.cs", "sub/b.cs_E17847A4"]
    assert set(files) == {stem + extension for stem in stems for extension in (".dxil", ".dxil.h")}
    assert read_blob(files["a.dxil"]) == {"A=0": files["a_AA616720.dxil"], "A=1": files["a_277D96FC.dxil"]}
    assert files["d/b.cs_go_z.dxil"].startswith(b"DXBC")
    header = files["a_2_FA5BAD81.dxil.h"].decode()
    assert header.startswith("// {A=x B=0}\nconst uint8_t g_a_2_FA5BAD81_dxil[] = {\n    68,88,") and header.endswith(
        ",\n};\n"
    )
    assert bytes(map(int, re.findall(r"(\d+),", header))) == files["a_2_FA5BAD81.dxil"]
    assert b"g_b_cs_go_z_dxil[]" in files["d/b.cs_go_z.dxil.h"]


def test_directives_and_platforms(make, dxc, windows):
    config = "#ifdef G\na.hlsl -T ps -s _on\n#if 0\nbad {\n#else\na.hlsl -T ms -s _mesh\n#endif\n"
    config += "#else\na.hlsl -T ps -s _off\n#endif\n"
    for arguments, platform, names in (
        (["-D", "G"], "DXIL", {"a_on.x", "a_mesh.x"}),
        (["-DG=1"], "DXIL", {"a_off.x"}),
        (["-DG"], "DXBC", {"a_on.x"}),
    ):
        printed = make(
            config,
            "--binary",
            "--outputExt=.x",
            "--verbose",
            *arguments,
            platform=platform,
            compiler=windows / "d3dcompiler_47.dll" if platform == "DXBC" else dxc,
        ).stdout
        assert set(files_in(OUT)) == names and ("ps_5_0" in printed) == (platform == "DXBC")
        shutil.rmtree(OUT)


def test_the_compilers_arguments(make):
    call = make(
        'a.hlsl -T ps -O 0 -m 6_1 --compilerOptionsDXIL "-Vd -D G=4" --compilerOptionsSPIRV -no',
        "-b",
        "--WX",
        "--matrixRowMajor",
        "--no-matrixRowMajor",
        "--PDB",
        "-X",
        "-Qstrip_debug",
        "--stripReflection",
        "--useAPI",
        "--verbose",
    ).stdout
    assert "dxc -nologo -T ps_6_1 -E main -Od -WX -Zi -Zsb -Qstrip_reflect -Qstrip_debug -Vd -D G=4 " in call
    files = files_in(OUT)
    assert set(files) == {"a.dxil", "PDB/" + re.search(rb"\w{32}\.pdb", files["a.dxil"])[0].decode()}
    call = make(
        "a.hlsl -T vs",
        "-b",
        "--verbose",
        "--tRegShift",
        "0x10",
        "--vulkanMemoryLayout",
        "dx",
        "--vulkanVersion",
        "1.2",
        platform="SPIRV",
    ).stdout
    assert (
        "-enable-16bit-types -spirv -fspv-target-env=vulkan1.2 -fvk-use-dx-layout" in call
        and "-fvk-t-shift 16 7" in call
    )


def test_changes_rebuild_and_nothing_else_is_touched(make, project):
    config, flags = "a.hlsl -T ps\nd/b.cs.hlsl -T cs\n", "-T ps_6_5 -O3 -enable-16bit-types -D G=2"
    project.write({"d/b.cs.hlsl": '#if 0\n#include "missing.h"\n#endif\n' + COMPUTE})
    make(config, "-b", "-DG=1")
    untouched = (OUT / "d/b.cs.dxil").stat().st_mtime_ns
    make(config, "-b", "-DG=2")
    before = (OUT / "a.dxil").read_bytes()
    assert before == plain(project, flags)
    project.write({"h.h": "#define H 5\n"})
    make(config, "-b", "-DG=2")
    assert before != (OUT / "a.dxil").read_bytes() == plain(project, flags)
    assert make(config, "-b", "-DG=2").stdout == ""
    assert (OUT / "d/b.cs.dxil").stat().st_mtime_ns == untouched


def test_a_blob_is_whole_or_absent(make):
    for _ in range(2):
        result = make("a.hlsl -T ps -D A={1,WRONG,3}\nd/b.cs.hlsl -T cs", "-B", "--continue", status=1)
        assert set(files_in(OUT)) == {"d/b.cs.dxil"} and "FAIL" in result.stdout and "a.hlsl:14:" in result.stderr
    make("a.hlsl -T ps -D A={0,1} -D A1=0", "-bB")
    whole = files_in(OUT)
    next(OUT.glob("a_*")).unlink()
    make("a.hlsl -T ps -D A={0,1} -D A1=0", "-bB")
    assert files_in(OUT) == whole and list(read_blob(whole["a.dxil"])) == ["A=0 A1=0", "A=1 A1=0"]


@pytest.mark.parametrize(
    "config, arguments, names",
    [
        ("a.hlsl -T ps -D A=0", ["--header", "-B"], {"a.dxil", "a_AA616720.dxil.h"}),
        ("a.hlsl -T ps", ["-B", "-H"], {"a.dxil", "a.dxil.h"}),
    ],
)
def test_kinds_of_output_do_not_delete_each_other(make, config, arguments, names):
    make(config, *arguments)
    assert set(files_in(OUT)) == names


@pytest.mark.parametrize(
    "line, words",
    [
        ("a.hlsl -T {vs,ps}", "would both be written"),
        ("a.hlsl -T ps {,-DA=1}", "needs a -D"),
        ("a.hlsl -T ps // why", "no option"),
        ("a.hlsl -T ps -D A={0,1", "no '}'"),
        ("a.hlsl", "profile"),
        ("a.hlsl -T ps --entry x", "--entry"),
        ("#ifndef A", "directives"),
        ("gone.hlsl -T ps", "gone.hlsl"),
    ],
)
def test_a_mistake_in_the_config_is_located(make, line, words):
    error = make(f"\n{line}\n", "-B", "--continue", status=1).stderr
    assert error.startswith("project/s.cfg:2:") and words in error and not OUT.exists()


def test_slang_gives_the_bytes_of_shadermakes_own_command(project, slangc):
    project.write(
        {
            "s.cfg": "s.hlsl -T cs -E go -D N={1,2} -D Q='(1)'",
            "s.hlsl": "RWBuffer<float> b : register(u0);\n[numthreads(1, 1, 1)] void go() { b[0] = N * Q; }",
        }
    )
    run(
        "kiln-shadermake",
        "-p",
        "SPIRV",
        "-c",
        "project/s.cfg",
        "-o",
        OUT,
        "--compiler",
        slangc,
        "--slang",
        "-B",
        "-DN=3",
    )
    run(
        slangc,
        *"-profile cs_6_5 -target spirv -o x.spv -entry go -D N=2 -D Q=(1) -D N=3 -O3".split(),
        *"-matrix-layout-column-major".split(),
        *" -fvk-use-entrypoint-name -fvk-u-shift 400 0".split(),
        project.folder / "s.hlsl",
    )
    assert read_blob((OUT / "s_go.spirv").read_bytes())["N=2 Q='(1)'"] == Path("x.spv").read_bytes()


def test_a_config_becomes_a_project(make, project):
    project.write(
        {
            "s.cfg": "a.hlsl -T ps -D A={0,1} -D G={x,y}\nd/b.cs.hlsl -T cs -E go {-DA=1,-DB=it's}\n"
            "#ifdef X=1\na.hlsl -T vs -s _x\n#endif\n"
        }
    )
    kiln("init", "converted", "--from", "project/s.cfg")
    text = Path("converted/kiln.yaml").read_text()
    assert "A: [0, 1]" in text
    Path("converted/kiln.yaml").write_text(re.sub("vulkan: {.*", "dx12: { format: dxil }", text))
    assert kiln_json("build", "converted")["permutations"] == 6
    assert kiln_json("build", "converted", "--set", "if_X_1=true")["permutations"] == 7
    code = kiln("get", "converted/build/shaders", "a", "A=1", "G=y", "-o", "-", text=False).stdout
    assert code == plain(project, "-T ps_6_5 -D A=1 -D G=y")


@pytest.mark.parametrize("folder, read_only, writes", [("team", "0", True), ("team", "1", False), ("off", "0", False)])
def test_the_shared_cache_variables_mean_what_they_do_to_kiln(make, monkeypatch, folder, read_only, writes):
    Path(folder).mkdir()
    monkeypatch.setenv("KILN_SHARED_CACHE", folder)
    monkeypatch.setenv("KILN_SHARED_CACHE_READ_ONLY", read_only)
    make("a.hlsl -T ps", "-b")
    assert bool(files_in(folder)) == writes


@pytest.mark.parametrize("arguments", [["--binary", "--outputExt", ".hlsl"], ["--header", "--outputExt", ""]])
def test_no_output_replaces_a_source(make, project, arguments):
    project.write({"h.hlsl": SHADER, "s.cfg": "h.hlsl -T ps"})
    before = files_in(project.folder)
    OUT.symlink_to(project.folder)
    assert "would overwrite the input" in make("h.hlsl -T ps", *arguments, status=1).stderr
    assert files_in(project.folder) == before
