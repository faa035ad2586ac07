"""What each release wrote still opens, and what was written against it still works. Never edit a release's folder."""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, ROOT, kiln, kiln_json, run
from interface import HEADERS, facts
from pin import code_digests

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def answers(request, monkeypatch):
    """And a copy of the release's folder as the working folder."""
    monkeypatch.chdir(shutil.copytree(request.param, Path("release").resolve()))
    return json.loads(Path("answers.json").read_text())


def as_released(now, then):
    """`now`, less the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_released(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_released(*pair) for pair in zip(now, then)]
    return now


def chunks_of_families(library):
    return {entry["family"]: entry["chunk"] for entry in kiln_json("ls", library)["entries"]}


def test_this_version_is_pinned():
    assert kiln("--version").stdout.split()[1].rpartition(".")[0] in [folder.name for folder in RELEASES]


def test_its_libraries_and_recording_open_whole(answers):
    for command in answers["commands"]:
        assert as_released(kiln_json(*command["arguments"]), command["answer"]) == command["answer"]
    assert list(code_digests(".", "library")) == list(code_digests(".", "release-library")) == answers["code"]


def test_its_recording_is_written_with_the_same_bytes(answers):
    kiln("recording", "merge", "pipelines.rec", "-o", "again.rec")
    assert Path("again.rec").read_bytes() == Path("pipelines.rec").read_bytes()


def test_its_patch_mounts_and_applies(answers):
    assert list(code_digests(".", "library", "--patch", "update.patch")) == answers["patched_code"] != answers["code"]
    kiln("apply", "library", "update.patch", "-o", "library")
    assert kiln_json("verify", "library")["identity"] == answers["patched_identity"]


def test_its_project_builds_with_its_layout_file_and_recording(answers):
    counts = kiln_json("build", "project", "-o", "rebuilt", "--locked", "--order-by", "pipelines.rec")
    assert set(answers["build_fields"]) <= set(counts)
    assert chunks_of_families("rebuilt") == chunks_of_families("library")


def test_its_program_runs(answers, tmp_path):
    prefix = tmp_path / "installed"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    search = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", "kiln-build", "kiln-gpu", env=search).stdout.split()
    run("cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "program.c", *flags, "-o", "program")
    assert run("./program", prefix / "lib/kiln").stderr == ""


def test_the_names_that_its_manual_showed_are_still_there(answers):
    released, program = Path("interface.txt").read_text().splitlines(), Path("program.c").read_text()
    assert set(released) - set(facts()) == set()
    assert all(f"<{fact.split()[1]}>" in program for fact in released if fact.startswith("header "))


@pytest.mark.parametrize("compiler", [("cc", "-xc", "-std=c99"), ("c++", "-xc++", "-std=c++11")], ids=["C", "C++"])
def test_each_header_stands_alone(compiler):
    headers = [ROOT / "include/kiln" / name for name in HEADERS]
    run(*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", f"-I{ROOT / 'include'}", *headers)
    assert all('extern "C"' in header.read_text() for header in headers)
