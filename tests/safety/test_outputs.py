"""No command writes over or removes its own inputs, a user's sources or another build's files."""
import json
import os
import shutil
from pathlib import Path

import pytest

from harness import compute, files_in, kiln, kiln_json, run

TWO = "shaders: [{ name: a, source: a.comp }, { name: b, source: b.comp }]"


@pytest.fixture
def two(project):
    return project.write({"kiln.yaml": TWO, "a.comp": compute("data[0] = N;", '#include "n.txt"'),
                          "n.txt": "#define N 1\n", "b.comp": compute("data[0] = 2;")})


def loose(folder):
    return sorted(name for name in files_in(folder) if not name.startswith("."))


def spell(folder, name, way):
    """Another path to the same file, whose name says nothing of what it is."""
    if way == "link":
        (folder / "other").symlink_to(name)
    elif way == "hard link":
        os.link(folder / name, folder / "other")
    elif way == "linked folder":
        (folder / "here").symlink_to(".")
    paths = {"linked folder": f"here/{name}", "new folder": f"new/../{name}", "absolute": folder / name}
    return paths.get(way, "other")


def refused(project, *arguments):
    before = files_in(project.folder)
    message = project.kiln(*arguments, status=1).stderr
    assert files_in(project.folder) == before
    return message


WAYS = ["link", "hard link", "linked folder", "new folder", "absolute"]


@pytest.mark.parametrize("way", WAYS)
def test_no_spelling_of_an_input_is_an_output(two, way):
    two.build()
    path = spell(two.folder, "n.txt", way)
    for arguments in (["build", "--axes-header"], ["build", "--depfile"], ["report", "-o"],
                      ["build", "--depfile", "deps.d", "--depfile-target"], ["build", "--release", "--depfile"]):
        assert "would overwrite the input" in refused(two, *arguments, path), arguments


@pytest.mark.parametrize("way", WAYS)
def test_no_spelling_of_a_library_s_file_is_an_output(two, way):
    two.build()
    path = spell(two.folder, "build/shaders/manifest.kiln", way)
    for arguments in (["get", two.library, "a", "-o"], ["patch", two.library, two.library, "-o"],
                      ["build", "--depfile"]):
        assert "would overwrite" in refused(two, *arguments, path), arguments


def test_outputs_that_do_not_exist_yet_are_told_apart(two):
    (two.folder / "later").symlink_to("out/x")
    assert "different files" in refused(two, "build", "--depfile", "later", "--axes-header", "out/./x")
    assert "different files" in refused(two, "build", "--files", "out", "--depfile", "out/vulkan/a.spv")
    two.build("--depfile", "/dev/null", "--axes-header", "/dev/null")


def test_sources_that_a_command_does_not_read_are_safe_too(two):
    two.write({"game.h": "int lives;\n"}).build()
    for arguments in (["build", "--axes-header", "game.h"], ["build", "--only", "a", "--depfile", "b.comp"],
                      ["get", two.library, "a", "-o", "a.comp"], ["report", "--only", "a", "-o", "b.comp"],
                      ["patch", two.library, two.library, "-o", "kiln.yaml"]):
        assert "by its name" in refused(two, *arguments), arguments


def test_get_and_apply_keep_their_patches(two):
    two.build("-o", "old")
    two.write({"n.txt": "#define N 3\n"}).build()
    two.kiln("patch", "old", two.library, "-o", "p")
    assert "the input p" in refused(two, "get", "old", "a", "--patch", "p", "-o", "./p")
    two.write({"new/manifest.kiln": (two.folder / "p").read_bytes()})
    assert "would overwrite the input" in refused(two, "apply", "old", "new/manifest.kiln", "-o", "new")


def test_loose_files_replace_neither_sources_nor_a_user_s_files(project):
    project.write({"kiln.yaml": "targets: { hlsl: { format: hlsl } }\n"
                                "shaders: [{ name: a, source: hlsl/b.hlsl, stage: pixel }, "
                                "{ name: b, source: hlsl/a.hlsl, stage: pixel }]",
                   **{f"hlsl/{name}.hlsl": "float4 main() : SV_Target { return 1; }" for name in "ab"}})
    assert "the input" in refused(project, "build", "--files", ".")
    assert "Kiln did not write" in refused(project, "build", "--files", ".", "--only", "a")


def test_only_files_that_are_still_kiln_s_are_removed(two):
    two.build("--files", "out", "--headers", "out")
    two.write({"kiln.yaml": "shaders: [{ name: c, source: b.comp }]", "out/vulkan/a.spv": "mine",
               "out/vulkan/a.spv.h": "mine"}).build("--files", "out", "--headers", "out")
    assert loose(two.folder / "out") == ["vulkan/a.spv", "vulkan/a.spv.h", "vulkan/c.spv", "vulkan/c.spv.h"]


def test_builds_share_a_folder(two):
    two.write({"game.yaml": "shaders: [{ name: g, source: b.comp }]"})
    builds = [["-o", "engine", "--files", "out"], ["game.yaml", "-o", "game", "--files", "out"]]
    for arguments in builds * 2:
        two.build(*arguments)
    assert loose(two.folder / "out") == ["vulkan/a.spv", "vulkan/b.spv", "vulkan/g.spv"]
    assert all(two.build(*arguments)["up_to_date"] for arguments in builds)
    two.write({"game.yaml": "shaders: [{ name: a, source: b.comp }]"})
    assert "the build of kiln.yaml into engine" in refused(two, "build", *builds[1])
    two.write({"game.yaml": "shaders: [{ name: h, source: b.comp }]"}).build(*builds[1])
    assert loose(two.folder / "out") == ["vulkan/a.spv", "vulkan/b.spv", "vulkan/h.spv"]


def test_files_that_the_first_release_listed_are_taken_over(two):
    two.write({"out/.kiln-files.txt": "vulkan/a.spv\nvulkan/gone.spv\n../n.txt\n", "out/vulkan/a.spv": "old",
               "out/vulkan/gone.spv": "old"}).build("--files", "out")
    assert loose(two.folder / "out") == ["vulkan/a.spv", "vulkan/b.spv"] and (two.folder / "n.txt").exists()
    assert (two.folder / "out/vulkan/a.spv").read_bytes() != b"old"


@pytest.mark.parametrize("selection", [["--only", "a"], ["--target", "x", "--target", "y", "--only", "a*"]])
@pytest.mark.parametrize("level", [[], ["--release"]])
def test_an_update_gives_what_a_whole_build_gives(two, selection, level):
    outputs = ["--files", "out", "--headers", "out", "--axes-header", "out/axes.h"]
    two.write({"kiln.yaml": "targets: { x: { debug: separate }, y: { format: msl } }\nchunks: { count: 2 }\n" + TWO})
    two.build(*outputs, *level)
    two.write({"n.txt": "#define N 5\n"}).build(*selection, *outputs)
    updated = files_in(two.folder)
    shutil.rmtree(two.folder / "out")
    shutil.rmtree(two.library)
    two.build(*outputs, *level)
    assert files_in(two.folder) == updated


def test_an_update_leaves_the_rest_as_it_was(two):
    two.write({"kiln.yaml": "targets: { x: {}, y: {} }\n" + TWO}).build("--files", "out")
    old = {name: two.get(name, "--target", "x") for name in "ab"}
    two.write({"n.txt": "#define N 5\n", "b.comp": "broken"}).build("--only", "a", "--target", "y", "--files", "out")
    assert {name: two.get(name, "--target", "x") for name in "ab"} == old
    assert two.get("b", "--target", "y") == old["b"] and two.get("a", "--target", "y") != old["a"]
    assert len(loose(two.folder / "out")) == 4
    two.write({"b.comp": compute("data[0] = 2;")}).build("--only", "a")
    two.build("--only", "a", "-o", two.library)
    assert {entry["name"] for entry in kiln_json("ls", two.library)["entries"]} == {"a"}


def test_an_update_does_not_drop_the_shaders_of_a_damaged_library(two):
    two.build()
    next(two.library.glob("*.chunk")).write_bytes(b"damaged")
    assert "without --only" in two.fail("--only", "a")


def test_an_update_takes_in_the_other_stage_of_a_pair(project):
    def write(location):
        project.write({"s.vert": f"#version 450\nlayout(location = {location}) out vec4 c;\n"
                                 "void main() { c = vec4(1); }",
                       "s.frag": f"#version 450\nlayout(location = {location}) in vec4 c;\n"
                                 "layout(location = 0) out vec4 o;\nvoid main() { o = c; }"})
    project.write({"kiln.yaml": "shaders: [{name: v, source: s.vert, pair: p}, {name: f, source: s.frag, pair: p}]"})
    write(0)
    project.build()
    write(3)
    project.build("--only", "v")
    project.assert_as_clean_build()


def run_tasks(*tasks, status=0):
    Path("tasks.json").write_text("// A comment.\n" + json.dumps(tasks))
    return kiln("farm", "run", "tasks.json", "--farm", "command:env", status=status).stderr


def shell_task(script, output="out"):
    return {"command": "sh", "arguments": ["-c", script], "input": "in", "output": output}


def test_a_task_s_old_output_stays_until_the_new_one_is_whole():
    Path("in").write_text("input")
    Path("out").write_text("old")
    for script in ("echo half > out; exit 1", "true"):
        run_tasks(shell_task(script), status=1)
        assert Path("out").read_text() == "old"
    run_tasks(shell_task("echo new >> out"))
    assert Path("out").read_text() == "new\n" and not list(Path().glob(".kiln-*"))


def test_a_task_s_output_keeps_its_mode_and_is_no_input():
    Path("in").write_text("input")
    run_tasks({"command": "install", "arguments": ["-m755", "{input}", "{output}"], "input": "in", "output": "out"})
    assert os.access("out", os.X_OK)
    Path("link").symlink_to("in")
    for output in ("link", "tasks.json"):
        assert "both an input and an output" in run_tasks(shell_task("true", output), status=1)


def test_a_quoted_tilde_is_the_home(two, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KILN_SHARED_CACHE", "~/team")
    two.build("--files=~/out")
    assert sorted(os.listdir(tmp_path / "home")) == ["out", "team"] and not (two.folder / "~").exists()


def test_names_cannot_steer_a_terminal(two):
    two.build("-o", "old")
    two.write({"kiln.yaml": 'shaders: [{ name: "a\\e[31m", source: a.comp }]'}).build()
    for arguments in (["ls", two.library], ["diff", "old", two.library], ["get", two.library, "a", "-o", "-"]):
        result = two.kiln(*arguments, status=None)
        assert "a?[31m" in result.stdout + result.stderr and "\x1b" not in result.stdout + result.stderr


def test_a_depfile_replaces_only_a_depfile(two):
    two.write({"Makefile": "all:\n\tkiln build\n"})
    assert "is no depfile" in refused(two, "build", "--depfile", "Makefile")
    for _ in range(2):
        two.build("--depfile", "deps.mk")


def test_after_an_update_make_runs_the_whole_build_again(two):
    two.write({"Makefile": "build/shaders:\n\tkiln build --depfile deps.d $(ONLY)\n-include deps.d\n"})
    run("make", "-C", two.folder)
    run("make", "-C", two.folder, "--always-make", "ONLY=--only a")
    assert run("make", "-C", two.folder, "--question", status=None).returncode == 1


def test_make_sees_an_edit_when_the_library_is_among_the_sources(project):
    kiln("init", project.folder)
    project.write({"Makefile": "shaders: s.d\n\tkiln build -o shaders --depfile s.d\ns.d:\n-include s.d\n"})
    run("make", "-C", project.folder)
    before = (project.folder / "shaders/manifest.kiln").read_bytes()
    run("sed", "-i", "s/255.0/127.0/", project.folder / "shaders/blur.comp")
    run("make", "-C", project.folder)
    assert (project.folder / "shaders/manifest.kiln").read_bytes() != before
