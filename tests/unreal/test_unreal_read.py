"""`kiln unreal info` and `verify`, and the side files."""
import struct
from pathlib import Path

import pytest

from harness import kiln, kiln_json
from unreal_files import (Registry, archive_bytes, assetinfo_path, assetinfo_text, game, hex_hash, iostore_bytes,
                          shader, shader_map, table_starts, u32, version_1_bytes, write_cook)

COMMON = shader("common", 1000)
A, B, C = shader_map("a", 2, 100, [COMMON]), shader_map("b", 3, 100, [COMMON]), shader_map("c", 1, 50)
GOOD = archive_bytes([A, B, C])
STARTS = table_starts(GOOD)
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1598295\n"


def put(data, name="ShaderArchive-Game-PCD3D_SM5.ushaderbytecode"):
    Path(name).write_bytes(data)
    return Path(name)


def changed(at, replacement, data=GOOD):
    return data[:at] + replacement + data[at + len(replacement):]


def families(archive, *options):
    return {row["name"]: row["family"] for row in kiln_json("unreal", "info", archive, *options)["assets"]}


def test_info_gives_sizes_by_family_and_asset_and_sharing():
    archive = write_cook("cook", {"/Game/M": [A], "/Game/MI": [B], "/Game/Other": [C]}, {"/Game/MI": "/Game/M"})
    info = kiln_json("unreal", "info", archive)
    assert [info[key] for key in ("maps", "shaders", "code_bytes", "raw_bytes")] == [3, 7, 1550, 4650]
    assert [info[key] for key in ("references", "shared_shaders", "saved_bytes")] == [8, 1, 1000]
    assert [(row["name"], row["bytes"], row["own_bytes"]) for row in info["families"]] == [
        ("/Game/M", 1500, 1500), ("/Game/Other", 50, 50)]
    assert [(row["name"], row["bytes"], row["own_bytes"]) for row in info["assets"]] == [
        ("/Game/MI", 1300, 300), ("/Game/M", 1200, 200), ("/Game/Other", 50, 50)]
    assert "1.3 KiB  300 bytes      1        4  /Game/MI\n" in kiln("unreal", "info", archive).stdout


def test_the_two_layouts_of_version_1_are_told_apart():
    info = kiln_json("unreal", "info", put(version_1_bytes(A)))
    assert (info["kind"], info["shaders"], info["code_bytes"]) == ("version 1 archive", 3, 1200)
    assert "ok: version 1" in kiln("unreal", "verify", put(version_1_bytes(A))).stdout
    info = kiln_json("unreal", "info", put(iostore_bytes([A, B, C])))
    assert (info["kind"], info["maps"], info["raw_bytes"], info["saved_bytes"]) == ("IoStore index", 3, 4650, 3000)


@pytest.mark.parametrize("stem, library, shader_format", [
    ("My Game-PCD3D_SM5", "My Game", "PCD3D_SM5"),
    ("My-Game-PCD3D_SM5", "My-Game", "PCD3D_SM5"),
    ("A_B-SF_VULKAN_SM5", "A_B", "SF_VULKAN_SM5"),
    ("My-Game-SF_VULKAN_ES31_ANDROID-VULKAN_ES3_1_ANDROID", "My-Game", "SF_VULKAN_ES31_ANDROID-VULKAN_ES3_1_ANDROID"),
])
def test_names(stem, library, shader_format):
    info = kiln_json("unreal", "info", put(GOOD, f"ShaderArchive-{stem}.ushaderbytecode"))
    assert (info["library"], info["format"]) == (library, shader_format)


BAD = {
    "lfs": (LFS, "Git LFS pointer"),
    "empty": (b"", "is empty"),
    "cut in the tables": (GOOD[:STARTS[3] + 9], "truncated"),
    "cut in the code": (GOOD[:-1], "truncated"),
    "appended": (GOOD + b"xx", "2 bytes follow"),
    "version": (changed(0, u32(3)), "version 3 is untested"),
    "short hashes": (archive_bytes([A, B, C], hash_size=8), "8-byte hashes"),
    "huge count": (changed(STARTS[1], u32(2**31 - 1)), "overruns"),
    "negative count": (changed(STARTS[4], struct.pack("<i", -1)), "overruns"),
    "unequal counts": (changed(STARTS[2], u32(2)), "there are 3 map hashes"),
    "map range": (changed(STARTS[2] + 4, u32(2**32 - 1)), "overruns"),
    "map preloads": (changed(STARTS[2] + 16, u32(99)), "preload ranges of map 0"),
    "offset that wraps": (changed(STARTS[3] + 4, b"\xff" * 8), "shader 0"),
    "preload": (changed(STARTS[4] + 4, b"\xff" * 8), "preload range 0"),
    "index": (changed(STARTS[5] + 4, u32(7)), "names shader 7"),
    "shader hash": (changed(STARTS[1] + 4, b"zz"), f"{hex_hash(A)}, but the SHA-1"),
    "cut version 1": (version_1_bytes(A)[:-1], "truncated"),
    "cut index": (iostore_bytes([A, B])[:-1], "truncated"),
    "index hash": (changed(8, b"zz", iostore_bytes([A, B])), "SHA-1"),
}


@pytest.mark.parametrize("case", BAD)
def test_every_verb_refuses_a_bad_archive_and_writes_nothing(case):
    data, cause = BAD[case]
    bad, good = put(data), put(GOOD, "ShaderArchive-Good-PCD3D_SM5.ushaderbytecode")
    for words in (["info", bad], ["verify", good, bad], ["split", bad, "--parts", 2, "-o", "out"],
                  ["merge", good, bad, "-o", "out/a"], ["patch", bad, good, "-o", "out/a"]):
        message = kiln("unreal", *words, status=1).stderr
        assert message.startswith(f"{bad}: error: ") and cause in message
    assert not Path("out").exists()


def test_verify_names_the_assets_whose_maps_are_missing():
    whole = assetinfo_path(write_cook("whole", {"/Game/A": [A], "/Game/B": [B], "/Game/C": [C]}))
    base, patch = write_cook("base", {"/Game/A": [A]}), put(iostore_bytes([B, C]))
    result = kiln("unreal", "verify", base, patch, "--assetinfo", whole)
    assert "is present (3)" in result.stdout and "one hides the other" in result.stderr
    patch = patch.rename("ShaderArchive-Game_Patch1-PCD3D_SM5.ushaderbytecode")
    assert not kiln("unreal", "verify", base, base, patch, "--assetinfo", whole).stderr
    result = kiln_json("unreal", "verify", base, put(archive_bytes([B])), "--assetinfo", whole, status=1)
    assert result["missing"] == [{"map": hex_hash(C), "assets": ["/Game/C"]}]
    assetinfo_path(base).write_bytes(whole.read_bytes())
    assert "needed by /Game/B" in kiln("unreal", "verify", base, status=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_side_files_as_windows_saves_them(encoding):
    assets = {"/Game/岩": [A], "/Game/Mossé": [B]}
    archive = write_cook("cook", assets)
    for path, text in ((assetinfo_path(archive), assetinfo_text(assets)), (Path("p.csv"), "/Game/Mossé,/Game/岩\n")):
        path.write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode(encoding))
    assert families(archive, "--registry", "p.csv") == {"/Game/岩": "/Game/岩", "/Game/Mossé": "/Game/岩"}
    assetinfo_path(archive).write_bytes(assetinfo_text(assets).encode("utf-16-le"))
    assert "UTF-16 needs a byte order mark" in kiln("unreal", "info", archive, status=1).stderr


@pytest.mark.parametrize("text, cause", [
    (LFS.decode(), "Git LFS"),
    (assetinfo_text({"/Game/A": [A]})[:-9], "truncated"),
    ('{\n"AssetInfoVersion": 2,,\n"x": 1}', ":2:"),
    (assetinfo_text({}, 3), "version 3 is untested"),
    ("[]", "not asset info"),
    (assetinfo_text({"/Game/A": [A]}).replace(hex_hash(A), "AB"), "40 hex digits"),
    (assetinfo_text({"/Game/A": [A]}).replace('"/Game/A"', "4"), "not a name"),
])
def test_bad_asset_info(text, cause):
    archive = put(GOOD)
    assetinfo_path(archive).write_text(text)
    assert cause in kiln("unreal", "split", archive, "--parts", 2, "-o", "out", status=1).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("version", range(6, 18))
def test_registry_versions(version):
    parents = {"/Game/M_7": None, "/Game/Middle": "/Game/M_7", "/Game/岩": "/Game/Middle", "/Game/MI_2": "/Game/岩",
               "/Game/Alone": None}
    archive = write_cook("cook", {"/game/mi_2": [A], "/Game/岩": [B], "/Game/Alone": [C]})
    for storage, filtered in (("text", True), ("name", False), ("export", True)):
        put(Registry(version, storage, filtered).bytes(parents), "cook/AssetRegistry.bin")
        assert families(archive) == {"/Game/MI_2": "/Game/M_7", "/Game/岩": "/Game/M_7", "/Game/Alone": "/Game/Alone"}


@pytest.mark.parametrize("data, cause", [
    (Registry(5).bytes({}), "version 5 is untested"),
    (Registry(18).bytes({}), "version 18 is untested"),
    (Registry(7).bytes(game()[1])[:-9], "truncated"),
    (Registry(17).bytes(game()[1])[:-9], "truncated"),
    (b"", "truncated"),
    (LFS, "Git LFS"),
], ids=range(6))
def test_a_bad_registry_stops_a_split_but_only_warns_in_info(data, cause):
    archive = write_cook("cook", game()[0])
    put(data, "cook/AssetRegistry.bin")
    assert cause in kiln("unreal", "split", archive, "--parts", 2, "-o", "out", status=1).stderr
    assert not Path("out").exists()
    result = kiln("unreal", "info", archive)
    assert cause in result.stderr and "error" not in result.stderr and "/Game/Area2/M11" in result.stdout


def test_a_package_may_hold_instances_of_several_materials():
    archive = write_cook("cook", {"/Game/Proxy": [A], "/Game/A": [B], "/Game/B": [C]})
    pairs = [("/Game/Proxy", "/Game/B"), ("/Game/Proxy", "/Game/A"), ("/Game/X", "/Game/Y"), ("/Game/Y", "/Game/X")]
    for order in (pairs, pairs[::-1]):
        put(Registry(8).bytes(order), "cook/AssetRegistry.bin")
        assert families(archive)["/Game/Proxy"] == "/Game/A"
        assert not kiln("unreal", "split", archive, "--parts", 2, "-o", "out").stderr


def test_version_1_asset_info_names_files():
    paths = {"../../../Engine/Content/Basic/Shape.uasset": "/Engine/Basic/Shape",
             "..\\..\\Work\\Game\\Content\\Content\\MI.uasset": "/Game/Content/MI",
             "../../Content/Game/Content/Deep.uasset": "/Game/Deep",
             "../../Game/Plugins/Water-main/Content/MI.uasset": "/Water/MI"}
    parents = dict.fromkeys(["/Game/Content/MI", "/Game/Deep", "/Water/MI"], "/Engine/Basic/Shape")
    archive = write_cook("cook", dict(zip(paths, ([A], [B], [B], [C]))), parents, version=1)
    assert families(archive) == dict.fromkeys(paths.values(), "/Engine/Basic/Shape")


@pytest.mark.parametrize("text", [
    "child,parent\n/Game/B,/Game/A\n/Game/A,\n",
    "# exported\n\n \"/Game/B.B\" ; \"/Game/A.A\"",
    "Instance\tParent\n/Game/B\t/Script/Engine.Material'/Game/A.A'\n/Game/A\tNone\n",
])
def test_plain_parent_files(text):
    archive = write_cook("cook", {"/Game/A": [A], "/Game/B": [B]})
    assert families(archive, "--registry", put(text.encode(), "p.txt")) == {"/Game/A": "/Game/A", "/Game/B": "/Game/A"}


@pytest.mark.parametrize("line, cause", [("/Game/B,/Game/A", "cycle"), ("/Game/A,/Game/C", "two parents"),
                                         ("/Game/C /Game/A", "child,parent"), ("/Game/C,/Game/A,x", "child,parent")])
def test_bad_parent_files(line, cause):
    parents = put(f"/Game/A,/Game/B\n{line}\n".encode(), "p.txt")
    message = kiln("unreal", "info", put(GOOD), "--registry", parents, status=1).stderr
    assert message.startswith("p.txt:2:1: error") and cause in message


@pytest.mark.parametrize("folder", ["Content", "Metadata/ShaderLibrarySource"])
@pytest.mark.parametrize("info_folder", ["Content", "Metadata/ShaderLibrarySource"])
@pytest.mark.parametrize("registry", ["AssetRegistry.bin", "Metadata/DevelopmentAssetRegistry.bin"])
def test_side_files_are_found_where_a_cook_leaves_them(folder, info_folder, registry):
    archive = write_cook(folder, {"/Game/A": [A], "/Game/B": [B]})
    Path("Metadata/ShaderLibrarySource").mkdir(parents=True, exist_ok=True)
    Path("Content").mkdir(exist_ok=True)
    assetinfo_path(archive).rename(Path(info_folder) / assetinfo_path(archive).name)
    put(Registry(8).bytes({"/Game/B": "/Game/A"}), registry)
    assert families(archive)["/Game/B"] == "/Game/A"


@pytest.mark.parametrize("words", ["", "list a", "info", "info a b", "info a --parts 2", "split a -o b", "merge a",
                                   "split a --parts 0 -o b", "split a --parts 2 -o b --rule x", "patch a -o b",
                                   "merge a -o .", "verify a --assetinfo b --assetinfo c"])
def test_wrong_usage(words):
    assert "usage: kiln unreal" in kiln("unreal", *words.split(), status=2).stderr
