"""Processed forms and root hashes in `kiln render`."""
import shutil
from pathlib import Path

import pytest

from asset_help import FILES, MODEL, Level, ids, models, two_squares, with_one_buffer
from harness import files_in, kiln, kiln_json


@pytest.fixture(autouse=True)
def one_cache_of_shaders(tmp_path_factory, tmp_path):
    """Each test starts with the shaders that earlier ones compiled, and with no processed form."""
    kept = tmp_path_factory.getbasetemp() / "asset-shaders"
    if kept.exists():
        shutil.copytree(kept, tmp_path / "cache/entries")
    yield
    for entry in forms():
        entry.unlink()
    shutil.copytree(tmp_path / "cache/entries", kept, dirs_exist_ok=True)


def forms():
    return [path for path in Path("cache/entries").glob("?/*") if path.read_bytes()[-16:-12] in (b"KLNT", b"KLNG")]


def render(*words, **options):
    results = kiln_json("render", *words, "-o", "out.png", "--size", "32x16", "--view", "0,0", **options)
    return results, models.read_png("out.png") if results["ok"] else None


def counts(results):
    return results["processed"], results["reused"]


def test_only_what_was_renamed_is_processed_again():
    level = Level("a")
    first, picture = render(*level.operands)
    assert counts(first) == (4, 0) and len(forms()) == 4
    again = render(*Level("elsewhere").operands)
    assert (counts(again[0]), again[1]) == ((0, 4), picture)
    for entry in forms():
        entry.write_bytes(entry.read_bytes()[1:])
    mended = render(*level.operands)
    assert (counts(mended[0]), mended[1]) == ((4, 0), picture)

    blue = render(*level.write({"textures/floor.png": models.png([0, 0, 200] * 2 + [200, 200, 0] * 2)}).operands)
    moved = render(*level.write(with_one_buffer(two_squares(floor_uv=0.25))).operands)
    assert counts(blue[0]) == counts(moved[0]) == (1, 3) and picture != blue[1] != moved[1]


def test_a_root_hash_gives_the_same_pixels():
    level = Level("a")
    picture, own_materials = render(*level.operands)[1], render(level.operands[0])[1]
    root = level.push("share")["root"]
    bare = kiln_json("asset", "push", level.operands[0], "--shared-cache", "share")["root"]
    shutil.rmtree("a")
    for entry in forms():
        entry.unlink()
    assert render(root, "--shared-cache", "share")[1] == picture != own_materials
    assert render(bare, "--shared-cache", "share")[1] == own_materials
    shutil.rmtree("share")
    assert render(root)[1] == picture and not list(Path("cache").glob("kiln-farm/*/*"))
    assert ids(render("0" * 64, status=1)[0]) == ["asset.missing"]


def test_a_project_that_came_by_hash_runs_no_program(tmp_path):
    words = f'sh, -c, "touch {tmp_path}/ran", "{{define}}", "{{source}}", "{{output}}"'
    command = f"  options: {{ format: spirv, command: [{words}] }}\n"
    level = Level("a")
    level.write({"kiln.yaml": (level.folder / "kiln.yaml").read_text() + command})
    root = level.push("share")["root"]
    Path("ran").unlink(missing_ok=True)
    assert "compiler.untrusted" in ids(render(root, "--shared-cache", "share", status=1)[0])
    assert not Path("ran").exists()
    render(root, "--shared-cache", "share", "--trust", status=1)
    assert Path("ran").exists()


def test_a_project_that_came_by_hash_does_not_even_ask_its_compiler_for_a_version(slangc, tmp_path):
    level = Level("a")
    level.write({"kiln.yaml": (level.folder / "kiln.yaml").read_text() + "  options: { compiler: tools/slangc }\n",
                 "tools/slangc": f'#!/bin/sh\ntouch {tmp_path}/ran\nexec {slangc} "$@"\n'})
    (level.folder / "tools/slangc").chmod(0o755)
    root = level.push("share")["root"]
    Path("ran").unlink()
    assert "compiler.untrusted" in ids(render(root, "--shared-cache", "share", status=1)[0])
    assert not Path("ran").exists()


@pytest.mark.parametrize("changed, old", [("materials/wall.material.yaml", "textures/wall.png"),
                                          ("shaders/glow.hlsli", "level.h")])
def test_what_came_by_hash_reads_nothing_outside(tmp_path, changed, old):
    """The file is missing when the tree is pushed, so that only its path travels."""
    level = Level("a")
    private = tmp_path / "private"
    new = "../" * 16 + str(private)[1:]
    level.write({changed: FILES[changed].replace(old, new)})
    root = level.push("share")["root"]
    words = [root, "--shared-cache", "share"]
    without = render(*words, status=None)[1]
    private.write_bytes(FILES[old] if old in FILES else b"#define LEVEL 0.25\n")
    assert render(*words, status=None)[1] == without != render(*words, "--trust")[1]


@pytest.mark.parametrize("command", [["render"], ["view", "--headless", "--frames", 1]], ids=["render", "view"])
@pytest.mark.parametrize("name", ["textures/wall.png", "textures/floor.png", "models/level.bin", "shaders/level.h"])
def test_a_picture_replaces_no_file_of_its_scene(command, name):
    level = Level("a")
    before = files_in("a")
    Path("picture.png").hardlink_to(level.folder / name)
    result = kiln(*command, *level.operands, "--size", "32x16", "--backend", "mock", "-o", "picture.png", status=1)
    assert "would overwrite the input" in result.stderr and files_in("a") == before


@pytest.mark.parametrize("save", [lambda text: text.encode("utf-16"), lambda text: text.encode() + bytes(3)],
                         ids=["UTF-16", "padded"])
def test_a_model_may_be_saved_otherwise(save):
    level = Level("a")
    picture = render(*level.operands)[1]
    level.write({MODEL: save((level.folder / MODEL).read_text())})
    assert render(*level.operands)[1] == picture
