"""An incremental build gives the bytes of a clean one."""

import os
import random
import shutil
import subprocess
import time

import pytest

from harness import BUILD, KILN, ROOT, Project, compute, files_in, kiln, kiln_json, run


@pytest.fixture
def nested(project):
    project.write(
        {
            "kiln.yaml": "include: [one, two]\n"
            "shaders: [{ name: a, source: src/a.comp }, { name: other, source: other.comp }]",
            "src/a.comp": compute("data[0] = VALUE;", '#include "b.h"'),
            "other.comp": compute(),
            "two/b.h": '#include "c.h"\n',
            "two/c.h": "#define VALUE 11\n",
        }
    ).build()
    return project


def test_a_nested_include_edited_in_place_with_its_old_size_and_time(nested):
    header = nested.folder / "two/c.h"
    before = header.stat()
    header.write_text("#define VALUE 12\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    explained = nested.kiln("explain").stdout
    assert "a (vulkan): 1 of 1 job will be rebuilt" in explained and "two/c.h was edited" in explained
    assert "other (vulkan): nothing to compile" in explained
    assert nested.build()["compiled"] == 1 and "%float_12" in nested.disassemble("a")


@pytest.mark.parametrize("earlier", ["one/b.h", "src/b.h"])
def test_a_header_that_appears_earlier_on_the_path_and_goes_again(nested, earlier):
    nested.write({earlier: "#define VALUE 13\n"})
    assert f"{earlier} has appeared" in nested.kiln("explain", "a").stdout
    nested.build()
    assert "%float_13" in nested.disassemble("a")
    (nested.folder / earlier).unlink()
    assert nested.build()["compiled"] == 0 and "%float_11" in nested.disassemble("a")


def test_a_missing_include_under_a_false_condition(project):
    project.write(
        {
            "kiln.yaml": "shaders: [{ source: s.comp }]",
            "s.comp": compute("", "#ifdef __cplusplus\n#include <float.h>\n#endif"),
        }
    )
    assert project.build()["ok"] and project.build()["up_to_date"]


@pytest.mark.parametrize(
    "key", ["args: [-fnan-clamp]", "env: vulkan1.1", "optimize: size", "spirv: 1.4", "debug: true"]
)
def test_one_changed_option_is_a_miss(project, key):
    project.write(
        {"s.comp": compute("data[0] = max(data[1], data[2]);"), "kiln.yaml": "shaders: [{ source: s.comp }]"}
    ).build()
    assert project.write({"kiln.yaml": f"shaders: [{{ source: s.comp, {key} }}]"}).build()["compiled"] == 1
    project.assert_as_clean_build()


def test_another_compiler_is_a_miss(nested, tmp_path, monkeypatch):
    worker = tmp_path / "kiln-compiler"
    shutil.copy(BUILD / "kiln-compiler", worker)
    monkeypatch.setenv("KILN_WORKER", str(worker))
    assert nested.build()["compiled"] == 0
    with worker.open("ab") as file:
        file.write(b"a later build")
    assert "the compiler has changed" in nested.kiln("explain").stdout
    assert nested.build()["compiled"] == 2


@pytest.mark.parametrize("harm", ["remove", "flip", "truncate"])
def test_a_harmed_library_is_named_and_then_built_again(nested, harm):
    whole = files_in(nested.library)
    for name, content in whole.items():
        path = nested.library / name
        if harm == "remove":
            path.unlink()
        else:
            path.write_bytes(content[:-1] + (bytes([content[-1] ^ 1]) if harm == "flip" else b""))
        assert name in kiln("verify", nested.library, status=1).stderr
        assert nested.build()["compiled"] == 0 and files_in(nested.library) == whole


def test_bytes_depend_on_neither_path_nor_job_count(project, tmp_path):
    project.kiln("init")
    project.write({"kiln.yaml": "defaults: { debug: true }\n" + (project.folder / "kiln.yaml").read_text()})
    elsewhere = Project(shutil.copytree(project.folder, tmp_path / "deep" / "er"))
    project.build("-j", "1")
    kiln("build", elsewhere.folder / "kiln.yaml", "-j", "5", "--cache", "other")
    assert files_in(project.library) == files_in(elsewhere.library)
    (project.folder / "moved").mkdir()
    assert kiln_json("build", shutil.copytree(elsewhere.folder, project.folder / "moved/here"))["preprocessed"] == 0


def test_random_edits_always_equal_a_clean_build(project):
    rng = random.Random(int(os.environ.get("KILN_TEST_SEED", 5)))
    project.write(
        {
            "s.comp": compute("data[0] = H + G;", '#include "h.h"\n#include "g.h"'),
            "last/h.h": "#define H 1\n",
            "last/g.h": "#define G A\n",
        }
    )
    for _ in range(12):
        folders = rng.sample(["x", "y"], 2)
        project.write(
            {
                "kiln.yaml": f"include: {folders + ['last']}\n"
                f"shaders: [{{ source: s.comp, axes: {{ A: {rng.sample(range(4), 2)} }} }}]"
            }
        )
        name = rng.choice("hg")
        path = project.folder / rng.choice(folders) / f"{name}.h"
        if path.exists() and rng.random() < 0.5:
            path.unlink()
        else:
            project.write({path: "\n" * rng.randrange(3) + f"#define {name.upper()} {rng.choice(['1', '2', 'A'])}\n"})
        project.build()
        project.assert_as_clean_build()


@pytest.mark.parametrize("tool", ["make", "ninja"])
@pytest.mark.parametrize("folder", ["my dir", "é #1 $x"])
def test_depfile_makes_the_second_run_do_nothing(tmp_path, tool, folder):
    project = Project(tmp_path / "game").write(
        {
            "kiln.yaml": f"include: ['{folder}/inc']\nshaders: [{{ name: s, source: '{folder}/a b.comp' }}]",
            f"{folder}/a b.comp": compute("data[0] = N;", '#include "h h.h"'),
            f"{folder}/inc/h h.h": "#define N 1\n",
        }
    )
    command = f"{KILN} build game -o lib --depfile lib.d && echo >> runs"
    (tmp_path / "Makefile").write_text(f"lib:\n\t{command}\n-include lib.d\n")
    (tmp_path / "build.ninja").write_text(
        f"rule kiln\n  command = {command}\n  depfile = lib.d\n  deps = gcc\nbuild lib: kiln\n"
    )

    def runs_after(change):
        time.sleep(0.05)  # File times are coarser than the clock.
        project.write(change)
        time.sleep(0.05)
        run(tool)
        run(tool)
        return len((tmp_path / "runs").read_text())

    assert runs_after({}) == 1
    assert runs_after({f"{folder}/inc/h h.h": "#define N 2\n"}) == 2
    assert runs_after({f"{folder}/inc/h h.h": "#define N 2 // the same library\n"}) == 3
    assert runs_after({f"{folder}/h h.h": "#define N 3\n"}) == 4
    (project.folder / folder / "h h.h").unlink()
    assert runs_after({}) == 5


def test_a_path_that_make_would_run_stays_out_of_the_depfile(project):
    project.write(
        {
            "kiln.yaml": "shaders: [{ source: 'a;touch hacked;.comp' }]",
            "a;touch hacked;.comp": compute(),
            "Makefile": f"lib:\n\t{KILN} build -o lib --depfile lib.d\n-include lib.d\n",
        }
    )
    run("make", cwd=project.folder)
    assert "up to date" in run("make", cwd=project.folder).stdout and not (project.folder / "hacked").exists()


def test_builds_at_once_share_a_cache_and_a_library(project):
    project.kiln("init")
    builds = [subprocess.Popen([KILN, "build", project.folder], stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [build.wait() for build in builds] == [0] * 4
    project.assert_as_clean_build()


def test_pragma_once_is_about_the_file_and_only_a_directive(project):
    say = '#extension GL_EXT_debug_printf : enable\n#include "h.h"\n#include "again.h"'
    project.write({"s.comp": compute('debugPrintfEXT("a #pragma once b");', say), "again.h": '#include "h.h"'})
    project.write({"real.h": "/* a */ #pragma /* b */ once\nfloat f;\n"})
    project.write({"kiln.yaml": "shaders: [{ name: s, source: s.comp, debug: true }]"})
    (project.folder / "h.h").symlink_to("real.h")
    project.build()
    assert b"a #pragma once b\0" in project.get("s")
    (project.folder / "real.h").replace(project.folder / "h.h")
    project.build()
    project.assert_as_clean_build()
    (project.folder / "again.h").unlink()
    (project.folder / "again.h").symlink_to("h.h")
    assert project.build()["warnings"] == 0


@pytest.mark.parametrize("lost", ["shaders.d", "shaders/manifest.kiln", "axes.h"])
def test_the_manuals_makefile_restores_what_was_deleted(tmp_path, lost):
    kiln("init", "game")
    recipe = (ROOT / "docs/integration.md").read_text().split("```make\n")[1].split("```")[0]
    (tmp_path / "Makefile").write_text(recipe.replace("kiln build", "kiln build --axes-header axes.h"))
    run("make")
    assert "kiln build" not in run("make").stdout
    (tmp_path / lost).unlink()
    run("make")
    assert (tmp_path / lost).exists()
