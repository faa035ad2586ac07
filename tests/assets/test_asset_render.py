"""Processed forms and root hashes in `kiln render`."""
import shutil
from pathlib import Path

import pytest

from asset_help import Level, ids, models, two_squares, with_one_buffer
from harness import kiln_json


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
    return [path for path in Path("cache/entries").glob("?/*") if path.read_bytes()[-16:-12] in (b"KLNT", b"KLNM")]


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
