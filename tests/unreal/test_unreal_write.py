"""`kiln unreal split`, `merge` and `patch`, against a writer of the tests' own."""
import resource
from pathlib import Path

import pytest

from harness import files_in, kiln, kiln_json
from unreal_files import (archive_bytes, assetinfo_path, game, hex_hash, iostore_bytes, read_assetinfo, read_maps,
                          shader, shader_map, sorted_archive, table_starts, version_1_bytes, write_cook)

BASE = "ShaderArchive-Game-PCD3D_SM5.ushaderbytecode"
DEFAULT = "/Engine/EngineMaterials/DefaultMaterial"


def split(archive, parts=4, *options, out="out"):
    return kiln_json("unreal", "split", archive, "--parts", parts, "-o", out, *options)


def parts_in(folder="out"):
    return {path.name: set(read_maps(path)) for path in sorted(Path(folder).glob("*.ushaderbytecode"))}


def homes(maps, folder="out"):
    return [name for name, held in parts_in(folder).items() if held >= set(maps)]


def family(assets, i):
    return [members for kind in ("M", "MI", "MII") for members in assets[f"/Game/Area{i % 3}/{kind}{i}"]]


def warnings(result):
    return [item["id"] for item in result["diagnostics"] if item["severity"] == "warning"]


def changed_parts(before, folder="out"):
    after = files_in(folder)
    return sorted(name for name in {*before, *after} if name.endswith("code") and before.get(name) != after.get(name))


@pytest.mark.parametrize("gap, ranges", [(1024, 2), (1025, 3)])
def test_preload_ranges_bridge_small_gaps(gap, ranges):
    shared, filler = sorted([shader("x", gap), shader("y", gap)])
    data = archive_bytes([(shared, filler), tuple(sorted([shared, shader("z")]))])
    assert data[table_starts(data)[4]] == ranges
    Path(BASE).write_bytes(data)
    kiln("unreal", "merge", BASE, "--keep-order", "-o", "copy")
    assert Path("copy").read_bytes() == data


def test_split_keeps_families_whole_and_parts_even():
    assets, parents = game(24)
    archive = write_cook("cook", assets, parents)
    result = split(archive)
    assert not result["diagnostics"] and result["grouped_by"] == "family"
    assert [part["library"] for part in result["parts"]] == ["Game", "Game_Part1", "Game_Part2", "Game_Part3"]
    assert all(len(homes(family(assets, i))) == 1 for i in range(24)) and homes(assets[DEFAULT]) == [BASE]
    sizes = [part["bytes"] for part in result["parts"]]
    assert max(sizes) < 1.15 * min(sizes)
    listed = read_assetinfo(assetinfo_path(archive))
    for part in result["parts"]:
        path = Path(part["file"])
        maps = read_maps(path)
        assert path.read_bytes() == sorted_archive(maps) and path.stat().st_size == part["bytes"]
        assert read_assetinfo(assetinfo_path(path)) == {hex_hash(held): listed[hex_hash(held)] for held in maps}
    copies = [member for maps in parts_in().values() for member in set().union(*maps)]
    assert result["duplicated_shaders"] == len(copies) - len(set(copies)) > 0
    assert result["duplicated_bytes"] == sum(len(s.code) for s in copies) - sum(len(s.code) for s in set(copies))
    text = kiln("unreal", "split", archive, "--parts", 4, "-o", "out").stdout
    assert f"duplicated: {result['duplicated_shaders']} shaders" in text and text.count("KiB") == 6


def test_merge_is_the_inverse():
    archive = write_cook("cook", *game())
    files = [part["file"] for part in split(archive)["parts"]]
    kiln("unreal", "verify", *files, "--assetinfo", assetinfo_path(archive))
    kiln("unreal", "verify", *files[1:], "--assetinfo", assetinfo_path(archive), status=1)
    kiln("unreal", "merge", *reversed(files), files[0], "-o", f"whole/{BASE}")
    assert Path("whole", BASE).read_bytes() == sorted_archive(read_maps(archive))
    assert read_assetinfo(assetinfo_path(Path("whole", BASE))) == read_assetinfo(assetinfo_path(archive))


def test_cooks_of_equal_content_give_equal_files():
    assets, parents = game()
    assets["/Game/Twin"] = assets["/Game/Area1/M1"]
    first, second = write_cook("a", assets, parents), write_cook("b", dict(reversed(assets.items())), parents, order=1)
    assert first.read_bytes() != second.read_bytes()
    split(first, out="first")
    split(second, out="second")
    assert files_in("first") == files_in("second")


def test_a_later_cook_changes_only_the_parts_whose_families_changed():
    assets, parents = game()
    split(write_cook("cook", assets, parents), 4, "--layout", "game.layout", out="old")
    [home] = homes(family(assets, 5), "old")
    assets["/Game/Area2/MI5"] = [shader_map("edited", 60)]
    split(write_cook("cook", assets, parents, order=1), 4, "--layout", "game.layout")
    assert changed_parts(files_in("old")) == [home]
    before = files_in("out")
    assets["/Game/AAA"] = [shader_map("new")]
    archive = write_cook("cook", assets, parents, order=2)
    split(archive, 4, "--layout", "game.layout")
    assert changed_parts(before) == homes(assets["/Game/AAA"]) != [home]
    split(archive, 4, "--layout", "game.layout", "--rebalance")
    assert len(changed_parts(before)) > 1


def test_unrelated_materials_that_share_a_map_go_together():
    assets, parents = game(24)
    assets["/Game/Area1/MI4"] = assets["/Game/Area2/MI11"]
    assets["/Game/LikeTheEngine"] = assets[DEFAULT]
    assert split(write_cook("cook", assets, parents))["duplicated_maps"] == 0
    assert homes(family(assets, 4)) == homes(family(assets, 11)) != [] and homes(assets[DEFAULT]) == [BASE]


def test_starting_or_ceasing_to_share_a_map_moves_nobody():
    assets, parents = game()
    split(write_cook("cook", assets, parents))
    first, [home] = files_in("out"), homes(family(assets, 0))
    other = next(i for i in range(12) if homes(family(assets, i)) != [home])
    sharing = {**assets, "/Game/Area0/MI0": family(assets, other)[:1]}
    assert split(write_cook("cook", sharing, parents))["duplicated_maps"] == 1
    assert changed_parts(first) == homes(family(sharing, 0)) == [home]
    split(write_cook("cook", assets, parents))
    assert files_in("out") == first


def test_a_map_that_everyone_shares_does_not_undo_the_split():
    assets, parents = game(24)
    for asset in assets:
        assets[asset].append(shader_map("trivial", 1))
    sizes = [part["bytes"] for part in split(write_cook("cook", assets, parents))["parts"]]
    assert len(sizes) == 4 and max(sizes) < 0.3 * sum(sizes)
    assert all(len(homes(family(assets, i))) == 1 for i in range(24))


def test_engine_families_and_unlisted_maps_stay_in_the_base_part():
    assets, parents = game()
    assets["/Game/Shape"], parents["/Game/Shape"] = [shader_map("shape", 40)], "/Engine/BasicShapes/Material"
    assets["None"], stray = [shader_map("none")], [shader_map("stray")]
    result = split(write_cook("cook", assets, parents, stray), 4, "--rule", "/Engine=elsewhere")
    assert warnings(result) == ["unreal.unlisted", "unreal.unused-rule"]
    assert homes(assets[DEFAULT] + assets["/Game/Shape"] + assets["None"] + stray) == [BASE]


def test_rules_send_families_to_named_parts():
    assets, parents = game()
    assets["/Game/Area0/MI0"] = assets["/Game/Area1/M1"]
    split(write_cook("cook", assets, parents, name="My-Game-PCD3D_SM6-PCD3D_SM6"), 2, "--rule", "/Game/Area1=dlc-1")
    parts = parts_in()
    assert list(parts) == [f"ShaderArchive-{name}-PCD3D_SM6-PCD3D_SM6.ushaderbytecode"
                           for name in ("My-Game", "My_Game_Part1", "My_Game_Part_dlc_1")]
    assert list(parts.values())[2] == {members for i in (1, 4, 7, 10) for members in family(assets, i)}
    assert len(homes(family(assets, 0))) == 1


def test_without_parents_it_groups_by_asset():
    assets = {f"/Game/M{i}": [shader_map(f"{i}/{quality}") for quality in "lh"] for i in range(8)}
    result = split(write_cook("cook", assets))
    assert result["grouped_by"] == "asset" and warnings(result) == ["unreal.no-parents"]
    assert len(result["parts"]) == 4 and all(len(homes(maps)) == 1 for maps in assets.values())


def test_without_asset_info_it_splits_by_map_hash():
    split(write_cook("cook", *game()))
    maps = [shader_map(str(i)) for i in range(20)]
    bare = write_cook("bare", {}, unlisted=maps)
    refused = kiln("unreal", "split", bare, "--parts", 4, "-o", "refused", status=1)
    assert "--by-hash" in refused.stderr and not Path("refused").exists()
    result = split(bare, 4, "--by-hash")
    assert result["grouped_by"] == "map hash" and warnings(result) == ["unreal.no-assetinfo"]
    assert [len(held) for held in parts_in().values()] == [5] * 4 and not list(Path("out").glob("*.json"))
    before = files_in("out")
    split(write_cook("bare", {}, unlisted=[*maps, shader_map("new")]), 4, "--by-hash")
    assert len(changed_parts(before)) == 1


def test_leftover_parts_go_and_other_files_stay():
    archive = write_cook("cook", *game())
    split(archive, 6)
    others = ["ShaderArchive-Game_Particles-PCD3D_SM5.ushaderbytecode",
              "ShaderArchive-Game_Part5-SF_VULKAN_SM5.ushaderbytecode", "notes.txt"]
    for name in [*others, ".kiln-tmp-staged-1-0"]:
        Path("out", name).touch()
    assert warnings(split(archive, 2)) == ["layout.count"]
    split(archive, 2, "--rebalance")
    split(archive, 2, out="fresh")
    assert files_in("out") == {**files_in("fresh"), **dict.fromkeys(others, b"")}


def test_a_named_part_goes_only_if_the_layout_had_it():
    archive = write_cook("cook", *game())
    split(archive, 2, "--rule", "/Game/Area1=dlc")
    patch = "ShaderArchive-Game_Part_dlc_Patch1-PCD3D_SM5.ushaderbytecode"
    Path("out", patch).touch()
    assert warnings(split(archive, 2, "--rebalance")) == ["unreal.leftover"]
    assert [name for name in files_in("out") if "dlc" in name] == [patch]


def test_a_split_without_asset_info_does_not_forget_the_families():
    assets, parents = game()
    split(write_cook("cook", assets, parents))
    archive = write_cook("cook", {**assets, "/Game/Big": [shader_map("big", 40)]}, parents)
    split(archive)
    before = files_in("out")
    assetinfo_path(archive).rename("aside.json")
    assert split(archive, 4, "--by-hash")["grouped_by"] == "map hash"
    split(archive, 4, "--assetinfo", "aside.json")
    assert files_in("out") == before


def test_more_parts_than_may_be_open_at_first():
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    archive = write_cook("cook", *game(60))
    files = [part["file"] for part in split(archive, 50)["parts"]]
    kiln("unreal", "merge", *files, "-o", "whole", preexec_fn=limit)
    assert len(files) == 50 and Path("whole").read_bytes() == sorted_archive(read_maps(archive))


@pytest.mark.parametrize("verb", ["merge", "patch"])
def test_the_asset_info_of_an_input_is_not_replaced(verb):
    old, new = write_cook("old", *game(2)), write_cook("new", *game(3))
    given = assetinfo_path(write_cook("given", *game(4)))
    before = files_in(".")
    for words in (["new/Game-PCD3D_SM5.ushaderbytecode"], ["old/Game-PCD3D_SM5"], [assetinfo_path(new)],
                  [f"given/{BASE}", "--assetinfo", given]):
        assert "would replace this file" in kiln("unreal", verb, old, new, "-o", *words, status=1).stderr
    assert files_in(".") == before


def test_merging_into_an_input():
    old, new = write_cook("old", *game(2)), write_cook("new", *game(3))
    kiln("unreal", "merge", old, new, "-o", old)
    assert old.read_bytes() == sorted_archive(read_maps(new))
    assert read_assetinfo(assetinfo_path(old)) == read_assetinfo(assetinfo_path(new))


@pytest.mark.parametrize("verb", ["merge", "patch"])
def test_global_shaders_under_another_name_give_a_warning(verb):
    archives = write_cook("cook", *game(2)), write_cook("cook", {"None": [shader_map("g")]}, name="Global-PCD3D_SM5")
    out = "ShaderArchive-All-PCD3D_SM5.ushaderbytecode"
    assert warnings(kiln_json("unreal", verb, *archives, "-o", out)) == ["unreal.global"]


def test_empty_parts_are_not_written():
    result = split(write_cook("cook", *game(2)), 8)
    assert len(parts_in()) == 3 and warnings(result) == ["unreal.fewer-parts"]


def test_what_split_refuses():
    def refusal(archive, *options, out="out"):
        before = files_in(".")
        message = kiln("unreal", "split", archive, "--parts", 2, "-o", out, *options, status=1).stderr
        assert files_in(".") == before and not Path("out").exists()
        return message

    archive = write_cook("cook", *game())
    assert "replace the archive itself" in refusal(archive, out="cook/../cook")
    assert "both be called" in refusal(archive, "--rule", "*/M1=a-b", "--rule", "*/M2=A_B")
    assert "no such file" in refusal(archive, "--assetinfo", "absent.json")
    Path("bad.layout").write_text("/Game/M 3\n")
    assert "bad.layout:1:1" in refusal(archive, "--layout", "bad.layout")
    assert "cannot write" in refusal(archive, "--layout", "bad.layout/below", out="out/a/b/")
    assert "ShaderArchive-<Project>-<Format>" in refusal(archive.rename("cook/shaders.bin"))
    archive = write_cook("global", *game(), name="Global-PCD3D_SM5")
    assert "Global cannot be split: the engine needs" in refusal(archive)
    archive.write_bytes(iostore_bytes([shader_map("a")]))
    assert "IoStore index" in refusal(archive)
    archive.write_bytes(version_1_bytes(shader_map("a")))
    assert "no shader maps" in refusal(archive)


def test_a_full_disk_leaves_the_earlier_parts():
    assets, parents = game()
    split(write_cook("cook", assets, parents))
    before = files_in("out")
    archive = write_cook("cook", {**assets, DEFAULT: [shader_map("edit")], "/Game/Big": [shader_map("big", 3, 200000)]})
    message = kiln("unreal", "split", archive, "--parts", 4, "-o", "out", status=1,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300000, 300000))).stderr
    assert "cannot write" in message and files_in("out") == before


def test_code_is_streamed():
    maps = [shader_map("big", 3, 16 << 20), shader_map("small")]
    archive = write_cook("cook", {}, unlisted=maps)
    kiln("unreal", "merge", archive, "-o", "copy",
         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (12 << 20, 12 << 20)))
    assert Path("copy").read_bytes() == sorted_archive(maps)


def test_a_patch_has_the_maps_that_no_old_archive_has():
    assets, parents = game()
    old = [part["file"] for part in split(write_cook("old", assets, parents))["parts"]]
    fresh = {"/Game/New": [shader_map("new", shared=[shader("depth")])], "/Game/Area0/M0": [shader_map("edited")]}
    new = write_cook("new", {**assets, **fresh}, parents)
    patch = Path("ShaderArchive-Game_Patch1-PCD3D_SM5.ushaderbytecode")
    kiln("unreal", "verify", *old, "--assetinfo", assetinfo_path(new), status=1)
    assert not kiln("unreal", "patch", *old, new, "-o", patch).stderr
    assert patch.read_bytes() == sorted_archive(maps[0] for maps in fresh.values())
    assert sorted(read_assetinfo(assetinfo_path(patch)).values()) == [["/Game/Area0/M0"], ["/Game/New"]]
    kiln("unreal", "verify", *old, patch, "--assetinfo", assetinfo_path(new))
    assert warnings(kiln_json("unreal", "patch", *old, patch, new, "-o", BASE)) == ["unreal.name", "unreal.empty"]
    assert "would replace" in kiln("unreal", "patch", *old, new, "-o", old[0], status=1).stderr


def test_a_shipped_iostore_index_serves_as_the_old_side_of_a_patch():
    maps = [shader_map("a"), shader_map("b")]
    Path(BASE).write_bytes(iostore_bytes(maps[:1]))
    kiln("unreal", "patch", BASE, write_cook("new", {}, unlisted=maps), "-o", "patch")
    assert read_maps("patch") == maps[1:]


def test_equal_hashes_with_other_bytes_are_kept_once():
    shared = shader("shared")
    first = write_cook("a", {}, unlisted=[shader_map("a", shared=[shared])])
    second = write_cook("b", {}, unlisted=[shader_map("b", shared=[shared._replace(code=b"other")])])
    kiln("unreal", "merge", first, second, "-o", "both")
    assert Path("both").read_bytes() == sorted_archive([shader_map(name, shared=[shared]) for name in "ab"])


@pytest.mark.parametrize("verb", ["merge", "patch"])
def test_formats_and_codecs_are_not_mixed(verb):
    first = write_cook("a", *game())
    vulkan = write_cook("b", *game(), name="Game-SF_VULKAN_SM5")
    oodle = write_cook("c", {}, unlisted=[shader_map("a", head=b"\x8c\x0a")])
    for second, out, cause in ((vulkan, BASE, "shader format is SF_VULKAN_SM5"), (oodle, BASE, "Oodle"),
                               (first, vulkan.name, "shader format is SF_VULKAN_SM5")):
        assert cause in kiln("unreal", verb, first, second, "-o", f"out/{out}", status=1).stderr
    assert not Path("out").exists()


def test_plug_ins_materials_stay_in_the_first_part_unless_they_are_sent_elsewhere():
    assets = {f"/{root}/M{i}": [shader_map(f"{root}{i}", 40)] for root in ("Game", "Paper2D") for i in range(8)}
    archive = write_cook("cook", assets)
    plug_in = [maps[0] for name, maps in assets.items() if name.startswith("/Paper2D")]
    split(archive)
    assert homes(plug_in) == [BASE]
    split(archive, 4, "--rule", "/Paper2D=2")
    assert homes(plug_in) == [BASE.replace("Game", "Game_Part2")]


def test_a_split_does_not_write_its_layout_over_an_input():
    assets, parents = game()
    archive = write_cook("cook", assets, parents)
    Path("empty.txt").write_text("# child,parent\n")
    result = kiln("unreal", "split", archive, "--parts", 2, "-o", "out", "--registry", "empty.txt", "--layout",
                  "./empty.txt", status=1)
    assert "would overwrite the input" in result.stderr and Path("empty.txt").read_text() == "# child,parent\n"
