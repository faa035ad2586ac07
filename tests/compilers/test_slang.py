"""The real slangc."""

import shutil
import struct

import pytest

from harness import Project, files_in, kiln_json, run

SHADER = """
    import lighting.soft_shadow;
    #include "sub\\\\gain.h"
    RWStructuredBuffer<float> data : register(u1, space2);
    T pass_on<T>(T value) { return value; }
    [numthreads(8, 1, 1)] void run() { data[0] = pass_on(shadow()) * GAIN * N; }
    """.replace("\\\\", "\\")
PROJECT = """
    shaders:
      - { name: s, source: s.slang, stage: compute, entry: run, include: [lib], axes: { N: [1, 2], UNUSED: flag }, %s }
    """


def has_float(code, value):
    return struct.pack("<f", value) in code


@pytest.fixture
def slang(project, slangc):
    return project.write(
        {
            "kiln.yaml": PROJECT % "optimize: performance, reflect: true, shifts: { u: 10 }",
            "s.slang": SHADER,
            "sub/gain.h": "#define GAIN 1\n",
            "lib/lighting/soft-shadow.slang": "public float shadow() { return 21; }\n",
        }
    )


def test_imports_are_tracked_and_the_warm_library_equals_the_program(slang):
    counts = slang.build("--check")
    assert (counts["jobs"], counts["checked"], counts["warnings"]) == (2, 4, 0) and has_float(slang.get("s", "N=2"), 42)
    shader = kiln_json("get", slang.library, "s")
    assert shader["entry"] == "run" and shader["group_size"] == [8, 1, 1]
    assert [(item["set"], item["binding"]) for item in shader["reflection"] if item["name"] == "data"] == [(2, 11)]
    slang.write({"lighting/soft-shadow.slang": "public float shadow() { return 23; }\n"}).build()
    assert has_float(slang.get("s", "N=2"), 46)


def test_a_precompiled_module_is_tracked(slang, slangc, tmp_path):
    (slang.folder / "lib/lighting/soft-shadow.slang").unlink()
    for value in (31, 37):
        (tmp_path / "soft-shadow.slang").write_text(f"public float shadow() {{ return {value}; }}\n")
        run(slangc, "soft-shadow.slang", "-o", slang.folder / "lib/lighting/soft-shadow.slang-module")
        slang.build()
        assert has_float(slang.get("s"), value)


def test_a_precompiled_module_is_not_read_as_text(slang, slangc, tmp_path):
    """It holds the absolute path of its source, after a length that may look like a quote."""
    (slang.folder / "lib/lighting/soft-shadow.slang").unlink()
    source = tmp_path / 'a "' / 'b"' / "soft-shadow.slang"
    source.parent.mkdir(parents=True)
    source.write_text("public float shadow() { return 31; }\n")
    module = slang.folder / "lib/lighting/soft-shadow.slang-module"
    run(slangc, source, "-o", module)
    assert b'"/b"' in module.read_bytes()
    slang.build()
    assert has_float(slang.get("s"), 31)


def test_an_error_in_a_module_is_located(slang):
    error = slang.write({"lib/lighting/soft-shadow.slang": b"\npublic float shadow() { return nothing; }\n"}).fail()
    assert error.startswith("lib/lighting/soft-shadow.slang:2:32: error: undefined identifier 'nothing'")


def test_debug_info_holds_no_path_of_the_machine(slang, tmp_path):
    slang.write({"kiln.yaml": PROJECT.replace("N: [1, 2], UNUSED: flag", "N: [1]") % "debug: true"}).build("--check")
    assert b"sub/gain.h" in slang.get("s") and b"/tmp" not in slang.get("s") and b'/slang"' not in slang.get("s")
    elsewhere = Project(shutil.copytree(slang.folder, tmp_path / "a" / "b", ignore=shutil.ignore_patterns("build")))
    elsewhere.build("--cache", "other")
    assert files_in(elsewhere.library) == files_in(slang.library)


def test_modern_hlsl_is_refused_with_the_way_out_and_then_compiles(project, slangc):
    text = "enum Mode { Dark, Light };\nfloat4 main() : SV_Target { return Light == MODE ? 0.25 : 0.75; }\n"
    shader = "shaders: [{ name: s, source: s.ps.hlsl, axes: { MODE: [0, 1] }, %s }]"
    assert "`compiler: slangc`" in project.write({"s.ps.hlsl": text, "kiln.yaml": shader % ""}).fail()
    project.write({"kiln.yaml": shader % "compiler: slangc"}).build()
    assert has_float(project.get("s", "MODE=1"), 0.25)
    assert project.write({"s.ps.hlsl": "// A comment.\n" + text}).build()["compiled"] == 0
    assert "entry point" in project.write({"kiln.yaml": shader % "compiler: slangc, entry: shade"}).fail()


def test_a_link_to_a_once_only_header_differs_from_a_copy(project):
    text = '#extension GL_GOOGLE_include_directive : enable\n#include "a.h"\n#include "b.h"\nvoid main() {}\n'
    project.write({"s.comp": "#version 450\n" + text, "a.h": "#pragma once\nfloat f;\n"})
    project.write({"kiln.yaml": "shaders: [{ name: s, source: s.comp }]"})
    (project.folder / "b.h").symlink_to("a.h")
    project.build()
    (project.folder / "b.h").unlink()
    shutil.copy(project.folder / "a.h", project.folder / "b.h")
    assert "redefinition" in project.fail()


def test_includes_through_links_and_empty_folders(slang):
    slang.write(
        {"sub/gain.h": '#include "../a.h"\n#include "../b.h"\n#include "empty/../c.h"\n', "sub/empty/other": ""}
    )
    slang.write({"a.h": "#pragma once\nstatic const int GAIN = 1;\n", "sub/c.h": ""})
    (slang.folder / "b.h").symlink_to("a.h")
    assert slang.build()["shaders"] == 2
