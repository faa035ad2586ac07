"""A change renames exactly what depends on it."""
import json
import shutil

import pytest

from asset_help import MODEL, Level, ids, models, pull, two_squares, with_one_buffer
from harness import files_in, kiln, kiln_json

BASE, WALL = "materials/base.material.yaml", "materials/wall.material.yaml"
ABOVE_BASE = {BASE, WALL, MODEL, "kiln.yaml"}
USERS = {
    "textures/floor.png": {MODEL + "/m1", MODEL},
    "textures/wall.png": {WALL, MODEL, "kiln.yaml"},
    "functions/dim.function.yaml": ABOVE_BASE,
    "shaders/level.h": {"shaders/glow.hlsli", *ABOVE_BASE},
    "shaders/glow.hlsli": {"shaders/level.h", *ABOVE_BASE},
    BASE: ABOVE_BASE - {BASE},
    "materials/plain.material.yaml": {"kiln.yaml"},
    "shaders/size.inc": {"shaders/blur.comp", "kiln.yaml"},
    "models/level.bin": {MODEL},
    "kiln.yaml": set(),
    MODEL: set(),
}


def paths(results):
    return {asset["path"] for asset in results["assets"]}


def renamed(before, after):
    return {path for path, name in after.items() if before.get(path) != name}


@pytest.mark.parametrize("edited", USERS)
def test_an_edit_renames_its_users(edited):
    level = Level("a")
    before, root = level.names(), level.push("share")["root"]
    assert paths(level.tree("--users", edited)) == USERS[edited]
    level.write({edited: (level.folder / edited).read_bytes() + b"\n"})
    assert renamed(before, level.names()) == {edited, *USERS[edited]}
    since = level.tree("--since", root, "--shared-cache", "share")
    assert paths(since) == {edited, *USERS[edited]} and since["root"] != root and since["removed"] == []


def test_what_an_asset_needs():
    level = Level("a")
    assert paths(level.tree("--needs", "a/" + WALL)) == {
        BASE, "functions/dim.function.yaml", "shaders/glow.hlsli", "shaders/level.h", "textures/wall.png"}
    assert "did you mean 'textures/wall.png'" in level.tree(
        "--users", "textures/wal.png", status=1)["diagnostics"][0]["message"]
    lines = kiln("asset", "tree", *level.operands, "--users", "shaders/size.inc").stdout.splitlines()
    assert [line.split()[1:3] for line in lines[1:]] == [
        ["include", "shaders/size.inc"], ["shader", "shaders/blur.comp"], ["project", "kiln.yaml"]]


def test_one_mesh_in_a_shared_buffer():
    level = Level("a")
    before = level.names()
    level.write(with_one_buffer(two_squares(floor_uv=0.75)))
    assert renamed(before, level.names()) == {MODEL + "#mesh1", "models/level.bin", MODEL}


def test_parts_are_named_by_content_and_not_by_place():
    level = Level("a")
    before = level.names()
    model = two_squares()
    model["images"].insert(0, {"uri": models.uri(models.png([1, 2, 3]))})
    model["images"][1] = {"uri": models.uri((level.folder / "textures/floor.png").read_bytes())}
    model["textures"][0]["source"] = 1
    model["meshes"].reverse()
    after = {asset["path"]: asset["name"] for asset in kiln_json("asset", "tree", model.save("b.gltf"))["assets"]}
    assert after["b.gltf#1"] == before["textures/floor.png"] and after["b.gltf/m1"] == before[MODEL + "/m1"]
    assert after["b.gltf#mesh0"] == before[MODEL + "#mesh1"] != after["b.gltf#mesh1"] == before[MODEL + "#mesh0"]


def test_names_do_not_depend_on_where_the_folder_is(tmp_path):
    level = Level("a")
    tree = level.tree()
    shutil.copytree("a", "some where/else")
    (tmp_path / "link").symlink_to("some where/else")
    assert kiln_json("asset", "tree", "link/" + MODEL, "--project", "link") == tree
    assert kiln_json("asset", "tree", "level.gltf", "--project", "..", cwd="some where/else/models") == tree
    root = level.push("share")["root"]
    assert kiln_json("asset", "tree", root, "--shared-cache", "share")["assets"] == tree["assets"]


def test_names_are_stable():
    """Pushed trees must stay readable, so these can never change."""
    level = Level("a").write({"textures/floor.png": b"floor"})
    tree = kiln_json("asset", "tree", level.folder / MODEL)
    assert tree["root"] == "6bbb257d624ced6e0680d52a4fccfcb9b0f5c16eb0f11ead0bfda988cce54291"
    assert {asset["path"]: asset["name"] for asset in tree["assets"]}[MODEL] == (
        "84b51a75c3f18d20f1a011f55d4a520f2dec2d0a121dab8de9f2cb396b8ee2c5")


def test_a_missing_texture_is_renamed_when_it_appears():
    level = Level("a")
    whole = level.names()
    (level.folder / "textures/wall.png").unlink()
    tree = level.tree()
    assert ids(tree) == ["asset.texture"] and [it["path"] for it in tree["assets"] if it["missing"]] == [
        "textures/wall.png"]
    assert renamed(whole, level.names()) == {"textures/wall.png", *USERS["textures/wall.png"]}
    (level.folder / "textures/floor.png").unlink()
    assert "floor.png" in level.tree(status=1)["diagnostics"][0]["message"]


def test_a_gltf_material_as_a_parent():
    level = Level("a").write({"materials/plain.material.yaml": f"parent: {MODEL}/m1\n"})
    found = kiln_json("asset", "tree", "a", "--users", "textures/floor.png")
    assert paths(found) == {MODEL + "/m1", MODEL, "materials/plain.material.yaml", "kiln.yaml"}
    assert level.tree()["files"] == len(level.files())


@pytest.mark.parametrize("chunks, layout", [("count: 2", "kiln.layout"), ("layout: ship/a.txt", "ship/a.txt")])
def test_the_layout_file_goes_with_its_project(project, chunks, layout):
    project.write({"kiln.yaml": f"shaders: [{{ source: a.comp }}]\nchunks: {{ {chunks} }}\n", "ship/other.txt": "",
                   "a.comp": "#version 450\nvoid main() {}\n"})
    assert paths(kiln_json("asset", "tree", project.folder)) == {"kiln.yaml", "a.comp"}
    project.build()
    assert paths(kiln_json("asset", "tree", project.folder, "--users", layout)) == {"kiln.yaml"}
    pull(kiln_json("asset", "push", project.folder, "--shared-cache", "share")["root"], "share")
    assert kiln_json("build", "out", "--locked")["ok"]


def test_paths_that_climb_survive_a_pull():
    level = Level("game")
    model = json.loads((level.folder / MODEL).read_text())
    model["images"][0]["uri"] = "../../game/empty/../textures/floor.png"
    (level.folder / "empty").mkdir()
    root = level.write({MODEL: json.dumps(model)}).push("share")["root"]
    assert pull(root, "share")["scene"] == "game/" + MODEL and files_in("out/game") == level.files()
    assert kiln_json("asset", "tree", "out/game/" + MODEL, "--project", "out/game")["root"] == root


@pytest.mark.parametrize("name, old, new", [(MODEL, "../textures/floor.png", "{}/textures/floor.png"),
                                            (MODEL, "../textures/floor.png", "../link/../floor.png"),
                                            (WALL, "textures/wall.png", "{}/textures/wall.png"),
                                            ("shaders/blur.comp", "size.inc", "{}/shaders/size.inc")])
def test_a_path_that_a_copy_would_not_follow_is_not_pushed(name, old, new):
    level = Level("a")
    (level.folder / "textures/deep").mkdir()
    (level.folder / "link").symlink_to("textures/deep")
    level.write({name: (level.folder / name).read_text().replace(old, new.format(level.folder))})
    assert ids(level.push("share", status=1)) == ["asset.path"] and not files_in("share")
