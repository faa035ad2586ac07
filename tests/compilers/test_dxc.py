"""dxc and fxc, against a stand-in; and a project's own command."""

import pytest

from harness import compute, files_in, kiln, kiln_json, run

PROJECT = """
    targets: { dx12: { format: dxil } }
    shaders: [{ name: s, source: s.hlsl, profile: ps_6_6, entry: shade, include: [inc],
                axes: { A: [1, 2], B: [0, 1], UNUSED: flag } }]
    """


@pytest.fixture
def built(project, dxc):
    project.write(
        {
            "kiln.yaml": PROJECT,
            "s.hlsl": '#include "h.h"\n#if B > 5\n#endif\nint a = A + H;\n',
            "inc/h.h": "#define H 7\n",
        }
    )
    counts = project.build()
    assert [counts[key] for key in ("permutations", "jobs", "compiled", "shaders")] == [8, 4, 2, 2]
    return project


def test_what_dxc_is_told_and_what_comes_back(built, dxc):
    call = " ".join(dxc.calls()[0])
    assert (
        all(words in call for words in ("-T ps_6_6", "-E shade", "-O3", "-HV 2021", "-D A=", "-I inc"))
        and "UNUSED" not in call
    )
    assert built.get("s", "A=2").endswith(b"int a = 2 + 7;")
    assert kiln_json("get", built.library, "s")["format"] == "dxil"
    assert not list(built.folder.rglob("*.i"))
    assert built.build("--check")["checked"] == 8


@pytest.mark.parametrize(
    "text, words",
    [
        ('\n#include "gone.h"\n', "s.hlsl:2:10: error: gone.h"),
        ("\n\nint WRONG;", "s.hlsl:3:5: error: this is WRONG"),
        ("SILENT", "reported success and wrote no output"),
        ("JUNK", "no DirectX container"),
        ("CRASH", "crashed (Segmentation fault)"),
    ],
)
def test_a_failure_is_named_and_never_cached(built, text, words):
    built.write({"s.hlsl": text.encode()})
    assert words in built.fail() and words in built.fail()


def test_has_include_is_tracked(built):
    built.write({"s.hlsl": '#if __has_include("o.h")\nwith\n#else\nwithout\n#endif\n'}).build()
    assert built.get("s").endswith(b"without")
    built.write({"inc/o.h": ""}).build()
    assert built.get("s").endswith(b"with")


def test_the_identity_covers_libraries_and_arguments(built, dxc):
    library = dxc.path.parent.parent / "lib" / "libdxcompiler.so"
    library.parent.mkdir()
    for version in (b"one", b"two"):
        library.write_bytes(version)
        assert built.build()["compiled"] == 2
    assert built.build()["up_to_date"]
    assert built.write({"kiln.yaml": PROJECT.replace("dxil", "dxil, args: [-Zpr]")}).build()["compiled"] == 2


def test_an_argument_that_may_read_a_macro_stops_all_folding(built, dxc):
    assert (
        built.write({"kiln.yaml": PROJECT.replace("dxil", "dxil, args: [-rootsig-define, UNUSED]")}).build()["compiled"]
        == 8
    )


def test_fxc_and_its_diagnostics(built, dxc):
    dxc.calls()
    built.write(
        {
            "kiln.yaml": "targets: { dx11: { format: dxbc } }\nshaders: [{ source: s.ps.hlsl }]",
            "s.ps.hlsl": '#include "sub/h.h"',
            "sub/h.h": b"\nint DUBIOUS;",
        }
    )
    assert "sub/h.h:2:5: warning: this is DUBIOUS" in built.kiln("build").stderr.splitlines()
    assert "ps_5_0" in dxc.calls()[0]


def test_a_pdb_is_kept_apart(built):
    shipped = built.get("s")
    built.write({"kiln.yaml": PROJECT.replace("dxil", "dxil, debug: separate")}).build()
    assert built.get("s") == shipped and b"#line" in built.get("s", "--debug")


@pytest.mark.parametrize(
    "keys, words",
    [
        ("compiler: tools/dxc", "project/tools/dxc"),
        ("compiler: slangc", "slangc; put it on the PATH"),
        ("compiler: ./slangc", "is not a working slangc"),
        ("compiler: dxc, compiler_version: '1.9'", "is 1.8"),
        ("compiler: gcc", "use `command`"),
        ("compiler: shaderc", "shaderc cannot compile HLSL for dxil"),
        ("args: ['@more.txt']", "could not track"),
        ("args: [more.hlsl]", "could not track"),
        ("args: [-Fre, out.bin]", "would be lost"),
        ("command: [cp, -I/usr/include, '{source}', '{output}']", "could not track"),
    ],
)
def test_a_missing_or_wrong_compiler_is_an_error(built, keys, words, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin")
    built.write({"kiln.yaml": PROJECT.replace("dxil", f"dxil, {keys}"), "slangc": "#!/bin/sh\necho hello\n"})
    (built.folder / "slangc").chmod(0o755)
    error = built.fail()
    assert words in error and error.startswith("kiln.yaml:"), error


def test_a_command_from_a_template(project):
    project.write(
        {
            "s.comp": compute("data[0] = N + H;", '#extension GL_GOOGLE_include_directive : require\n#include "h.h"'),
            "inc/h.h": "#define H 1\n",
            "kiln.yaml": """
        shaders:
          - { name: s, source: s.comp, include: [inc], axes: { N: [1, 2] }, args: [--target-env, vulkan1.1],
              reflect: true,
              command: [glslangValidator, -V, '-D{define}', '-I{include}', '{args}', -o, '{output}', '{source}'] }
        """,
        }
    ).build("--check")
    assert "%float_3" in project.disassemble("s", "N=2") and kiln_json("get", project.library, "s")["reflection"]
    assert "nothing" in project.write({"inc/h.h": "#define H nothing\n"}).fail()


def test_a_script_is_part_of_its_command_and_no_shell_runs(project):
    script = "import sys\nopen(sys.argv[2], 'w').write(VERSION + repr(sys.argv[3:]))\n"
    project.write(
        {
            "s.comp": "",
            "tool.py": script.replace("VERSION", "'one'"),
            "kiln.yaml": """
        shaders:
          - { name: s, source: s.comp, format: other, defines: { X: "$(echo) {output}; 'b'" },
              command: [/usr/bin/python3, tool.py, '{source}', '{output}', '{define}'] }
        """,
        }
    ).build()
    assert project.get("s") == b"""one["X=$(echo) {output}; 'b'"]"""
    project.write({"tool.py": script.replace("VERSION", "'two'")}).build()
    assert project.get("s").startswith(b"two")


def test_no_temporary_folder_is_left(built, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    built.write({"s.hlsl": "#if A == 1\nCRASH\n#endif\nint a;"}).fail("--keep-going")
    assert not list((tmp_path / "temporary").iterdir())


def test_explain_prints_the_external_command(built, tmp_path):
    run("sh", "-c", kiln("explain", built.folder, "s", "A=2").stdout.split(":\n")[-1])
    assert built.get("s", "A=2") in files_in(tmp_path).values() and any(tmp_path.glob("out.*"))


def test_a_command_must_pass_on_the_axes(built):
    assert (
        "{define}"
        in built.write({"kiln.yaml": PROJECT.replace("dxil", "other, command: [cp, '{source}', '{output}']")}).fail()
    )


def test_dxc_gets_headers_beside_any_includer(project):
    """It looks there before the include folders. This command lists what it would find."""
    project.write(
        {
            "s.comp": '#include "lib/top.h"',
            "lib/top.h": '#include "detail/d.h"',
            "lib/detail/d.h": '#include "cfg.h"',
            "lib/cfg.h": "",
        }
    )
    project.write(
        {
            "kiln.yaml": "shaders: [{ name: s, source: s.comp, format: other, "
            "command: [find, '{source}', lib, -fprint, '{output}'] }]"
        }
    ).build()
    assert b"lib/cfg.h" in project.get("s")
