"""Corners of `kiln build` and `kiln merge`: what is committed when, identities, and needless plans."""
import pytest

from harness import compute, files_in, kiln_json

POST = "domain: post_process\noutputs: { emissive: %s }\n"


@pytest.mark.parametrize("options", [["--depfile", "s.comp/s.d"], ["--depfile", "s.d", "--depfile-target", "a;b"]])
def test_a_depfile_that_cannot_be_written_leaves_the_old_library(project, options):
    project.write({"kiln.yaml": "shaders: [{ source: s.comp }]", "s.comp": compute("data[0] = 1;")}).build()
    project.write({"s.comp": compute("data[0] = 2;")})
    assert "s.d: error: " in project.fail(*options)
    project.build("--depfile", "s.d")
    chunk = next(project.library.glob("*-*"))
    assert chunk.name in (project.folder / "s.d").read_text()


def test_a_merge_equals_one_build_where_a_family_has_two_equal_maps(project):
    project.write(
        {
            "kiln.yaml": "materials: ['*.material.yaml']",
            "a.material.yaml": "parameters: { other: { type: switch, default: false } }\n"
            "nodes:\n  x: { type: float, hlsl: 'return 0.5;' }\n  y: { type: float, hlsl: 'return  0.5;' }\n"
            + POST % "'static_switch(other, x, y)'",
            "b.material.yaml": "parent: a\nset: { other: true }\n",
        }
    )
    assert project.build()["shader_maps"] == 2
    for name in "ab":
        project.build("--only", name, "-o", f"../{name}")
    kiln_json("merge", "a", "b", "-o", "merged")
    assert files_in("merged") == files_in(project.library)
    project.kiln("verify", project.library)


@pytest.mark.parametrize("options", [[], ["-o", "out/shaders", "--depfile", "s.d", "--axes-header", "axes.h"]])
def test_what_a_build_writes_among_its_materials_costs_no_second_plan(project, options):
    project.write({"kiln.yaml": "materials: ['**/*.material.yaml']\nchunks: { count: 2 }", "a.material.yaml": POST % 1})
    project.build(*options)
    assert project.build(*options)["up_to_date"]
    project.write({"out/b.material.yaml": POST % 0})
    assert project.build(*options)["shader_maps"] == 2
