"""Kiln inside another project's build."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import jsonschema
import pytest
import yaml

from harness import BUILD, KILN, ROOT, Project, compute, kiln, run

CONSUMER = """
    cmake_minimum_required(VERSION 3.25)
    project(game C)
    %s
    kiln_add_shaders(shaders PROJECT "my shaders" AXES_HEADER shaders.h)
    add_executable(game game.c)
    target_link_libraries(game PRIVATE kiln::library)
    target_include_directories(game PRIVATE ${CMAKE_BINARY_DIR})
    add_dependencies(game shaders)
    add_executable(editor editor.c)
    target_link_libraries(editor PRIVATE kiln::build)
    kiln_deploy(editor)
    """
GAME = """
    #include "shaders.h"
    #include <stdio.h>
    int main(void) {
        kiln_library *library;
        const kiln_shader *shader;
        return kiln_library_open(KILN_DESC(kiln_library_desc, .path = "shaders.library"), &library) ||
               shaders_s_fetch(library, SHADERS_S_N_2, &shader) || !fwrite(shader->code, shader->code_size, 1, stdout);
    }
    """


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and moved to another."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def use_in_a_game(project, monkeypatch, find_kiln, *configure):
    monkeypatch.setenv(
        "PATH", os.pathsep.join(folder for folder in os.environ["PATH"].split(os.pathsep) if folder != str(BUILD))
    )
    project.write(
        {
            "CMakeLists.txt": CONSUMER % find_kiln,
            "game.c": GAME,
            "editor.c": (ROOT / "examples/editor.c").read_bytes(),
            "my shaders/kiln.yaml": "include: [inc]\nshaders: [{ name: s, source: s.comp, axes: { N: [1, 2] } }]",
            "my shaders/s.comp": compute("data[0] = N * H;", '#include "h.h"'),
            "my shaders/inc/h.h": "#define H 11",
        }
    )
    run("cmake", "-S", project.folder, "-B", "out", *configure)

    def build(change):
        time.sleep(0.05)  # File times are coarser than the clock.
        project.write(change)
        printed = run("cmake", "--build", "out", "-j", "2", timeout=900).stdout
        code = run("./game", cwd="out", text=False).stdout
        return (
            "Building the shaders" in printed,
            re.search(r"%float_(\d+)", run("spirv-dis", "-", input=code, text=False).stdout.decode())[1],
        )

    assert build({}) == (True, "22")
    assert build({}) == (False, "22")
    assert build({"my shaders/inc/h.h": "#define H 12"}) == (True, "24")
    assert build({"my shaders/h.h": "#define H 13"}) == (True, "26")
    next(Path("out/shaders.library").glob("*.chunk")).unlink()
    assert build({}) == (True, "26")
    Path("out/shaders.h").unlink()
    assert build({}) == (True, "26")
    assert Path("out/kiln-compiler").exists() and "bytes of SPIR-V" in run("out/editor").stdout


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_installed_package(project, monkeypatch, prefix, generator):
    use_in_a_game(
        project, monkeypatch, "find_package(Kiln 0.1 REQUIRED)", "-G", generator, f"-DCMAKE_PREFIX_PATH={prefix}"
    )


def test_fetch_content(project, monkeypatch, tmp_path):
    for name in ("CMakeLists.txt", "cmake", "include", "src"):
        (tmp_path / "kiln").mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / "kiln" / name)
    for command in (
        ["init", "-b", "main"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Kiln"],
    ):
        run("git", *command, cwd=tmp_path / "kiln")
    use_in_a_game(
        project,
        monkeypatch,
        f"include(FetchContent)\n    FetchContent_Declare(kiln GIT_REPOSITORY file://{tmp_path}/kiln "
        "GIT_TAG main UPDATE_DISCONNECTED ON)\n"
        "    FetchContent_MakeAvailable(kiln)",
        "-G",
        "Ninja",
    )


def test_pkg_config_and_the_installed_programs(prefix, monkeypatch):
    monkeypatch.setenv("PKG_CONFIG_PATH", str(prefix / "lib/pkgconfig"))
    monkeypatch.setenv("PATH", f"{prefix}/bin:/usr/bin:/bin")
    for name, example in (("library", "load"), ("build", "editor")):
        run(
            "cc",
            ROOT / f"examples/{example}.c",
            "-o",
            example,
            *run("pkg-config", "--cflags", "--libs", f"kiln-{name}").stdout.split(),
        )
    assert set(re.findall(r"\[(lib[a-z]+)\.so", run("readelf", "-d", "load").stdout)) == {"libc", "libzstd"}
    run("kiln", "build", ROOT / "examples/shaders", "-o", "library", "--depfile", "d")
    assert str(prefix / "lib/kiln/kiln-compiler") in Path("d").read_text()
    assert "albedo" in run("./load", "library").stdout and "SPIR-V" in run("./editor").stdout
    assert "--binaryBlob" in run("kiln-shadermake", "-h").stdout


def test_cpack_makes_a_deb_and_a_tarball(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    deb = next(tmp_path.glob("*.deb"))
    assert "libuv1" in run("dpkg-deb", "-f", deb, "Depends").stdout
    run("dpkg-deb", "-x", deb, "deb")
    run("tar", "xf", next(tmp_path.glob("*.tar.gz")), "--one-top-level=tar", "--strip-components=1")
    for program in ("deb/usr/bin/kiln", "tar/bin/kiln"):
        run(program, "init", program[:3] + "-project")
        run(program, "build", program[:3] + "-project")


def test_the_man_page_and_completion(prefix):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbu", prefix / "share/man/man1/kiln.1")
    assert page.stderr == "" and "--keep-going" in page.stdout and "kiln get LIB" in page.stdout

    def complete(*words):
        script = f'. "$0"; COMP_WORDS=("$@"); COMP_CWORD={len(words) - 1}; _kiln; echo "${{COMPREPLY[@]}}"'
        return run("bash", "-c", script, prefix / "share/bash-completion/completions/kiln", *words).stdout.split()

    assert complete("kiln", "bu") == ["build"] and complete("kiln", "build", "--kee") == ["--keep-going"]
    assert complete("kiln", "cache", "p") == ["prune"] and complete("kiln", "ls", "some") == []


def test_the_schema_agrees_with_kiln(project):
    schema = json.loads((ROOT / "schemas/project.schema.json").read_text())
    validator = jsonschema.Draft202012Validator(schema)
    kiln("init", "starter")
    for path in [Path("starter/kiln.yaml"), *ROOT.glob("examples/**/kiln.yaml")]:
        validator.validate(yaml.safe_load(path.read_text()))
    for wrong in (
        {"shader": []},
        {"shaders": [{"defnies": {}}]},
        {"defaults": {"axes": {"A": 3}}},
        {"targets": {"a": {"when": [{}]}}},
    ):
        assert not validator.is_valid(wrong)
    source = (ROOT / "src/pipeline/project/layer.c").read_text()
    assert set(re.findall(r'"(\w+)"', source.split("keys[] = {")[1].split("}")[0])) == {
        "name",
        "when",
        *schema["$defs"]["keys"]["properties"],
    }
    for key in ("language", "optimize", "debug", "bindings", "env", "format"):
        choices = schema["$defs"]["keys"]["properties"][key]["enum"]
        project.write(
            {"kiln.yaml": json.dumps({"targets": {f"t{i}": {key: choice} for i, choice in enumerate(choices)}})}
        ).build()


@pytest.mark.parametrize("slots", [2, 3])
def test_make_limits_the_workers(tmp_path, slots):
    """Each compile notes how many are running."""
    Project(tmp_path).write(
        {
            "s.comp": "",
            "kiln.yaml": f"""
            shaders: [{{ source: s.comp, format: other, axes: {{ N: {list(range(8))} }},
                        command: [./count, '{{source}}', '{{output}}', '{{define}}'] }}]""",
            "count": f"#!/bin/sh\ntouch {tmp_path}/running/$$; sleep 0.4\n"
            f"ls {tmp_path}/running | wc -l | tee $2 >> {tmp_path}/seen\nrm {tmp_path}/running/$$\n",
            "Makefile": f"all:\n\t+{KILN} build -j 8\n",
        }
    )
    (tmp_path / "running").mkdir()
    (tmp_path / "count").chmod(0o755)
    made = subprocess.run(["make", f"-j{slots}"], capture_output=True, text=True, check=True)
    assert 1 < max(map(int, (tmp_path / "seen").read_text().split())) <= slots and "jobserver" not in made.stderr


def test_no_path_of_this_build_is_in_what_is_installed(prefix):
    for path in prefix.rglob("*"):
        if path.is_file():
            found = run("strings", "--all", path).stdout
            assert str(ROOT) not in found and str(BUILD) not in found, path
