"""Chunks, the layout file, merging and debug data."""
import shutil

import pytest

from harness import Project, files_in, kiln, kiln_json, run
from library_projects import chunk_of, family, snapshot, write_families


def test_an_edit_changes_one_chunk_and_the_manifest(project):
    first = write_families(project, range(8), "{ count: 4 }").build()
    assert (first["chunks"], first["chunks_packed"]) == (4, 4)
    assert project.build()["up_to_date"]
    before, layout = files_in(project.library), (project.folder / "kiln.layout").read_text()
    assert project.write({"s3.comp": family(3, "x = tan(x);")}).build("--locked")["chunks_packed"] == 1
    after = files_in(project.library)
    changed = sorted(name.split("-")[0] for name in after if after[name] != before.get(name))
    assert changed == [chunk_of(project.library)["s3"], "manifest.kiln"] and len(after) == 5
    assert (project.folder / "kiln.layout").read_text() == layout
    project.assert_as_clean_build()


def test_families_move_only_on_a_rebalance(project):
    write_families(project, range(4), "{ count: 2 }").build()
    before = chunk_of(project.library)
    assert "'s4' is not in it" in write_families(project, range(6), "{ count: 2 }").fail("--locked")
    project.build()
    assert before.items() < chunk_of(project.library).items()
    layout = project.folder / "kiln.layout"
    lines = layout.read_text().splitlines()[1:]
    assert lines == sorted(lines) and len(lines) == 6

    layout.write_bytes(b"\xef\xbb\xbf" + b"".join(b"s%d: 1\r\n" % i for i in (5, 4, 3, 3, 2, 1, 0)))
    assert project.build("--locked")["chunks"] == 1
    assert "would move" in project.fail("--rebalance", "--locked")
    assert project.build("--rebalance")["chunks"] == 2
    text = layout.read_text()
    project.build("--only", "s1")
    assert layout.read_text() == text
    layout.write_text("s0: 0\n<<<<<<< HEAD\n")
    assert "kiln.layout:2:1: error: a merge" in project.fail()


def test_size_decides_the_count(project):
    assert write_families(project, range(4), "{ size: 1M }").build()["chunks"] == 1
    assert write_families(project, range(4), "{ size: 10 }").build("--rebalance")["chunks"] == 4


@pytest.mark.parametrize("rules", ['[{ match: "dlc/**/*.comp", chunk: extra }]', "{ dlc: extra }"])
def test_a_game_may_ship_without_a_chunk(project, rules):
    write_families(project, [0, 100], f"{{ rules: {rules} }}").build()
    assert chunk_of(project.library) == {"s0": "0", "s100": "extra"}
    code = project.get("s0")
    next(project.library.glob("extra-*.chunk")).unlink()
    assert project.get("s0") == code
    assert "'s100' needs chunk 'extra'" in kiln("get", project.library, "s100", "-o", "x", status=1).stderr
    assert "s100 (vulkan): in chunk extra, which is missing" in kiln("ls", project.library).stdout
    assert "chunk 'extra' is missing" in kiln("verify", project.library, status=1).stderr
    assert not kiln("verify", project.library, "--partial").stderr
    project.build()
    kiln("verify", project.library)


@pytest.mark.parametrize("chunks, words", [
    ("{ count: 0 }", "from 1 to 4096"), ("{ count: [2] }", "from 1 to 4096"), ("{ cuont: 2 }", "did you mean 'count'"),
    ("{ count: 2, size: 1M }", "not both"), ("{ size: big }", "such as 500K"),
    ("{ rules: { a: ../b } }", "cannot name"), ("{ rules: { a: base } }", "another name"),
    ("{ rules: [{ match: a }] }", "needs both"), ("8", "`chunks`")])
def test_bad_settings_are_located(project, chunks, words):
    error = write_families(project, [0], chunks).write({"s0.comp": family(0, "broken")}).fail()
    assert "kiln.yaml:4:" in error and words in error and "s0.comp" not in error


def test_a_bad_layout_is_found_before_compiling(project):
    error = write_families(project, [0], "{ count: 2 }").write({"s0.comp": "broken", "kiln.layout": "s0: base"}).fail()
    assert "kiln.layout:1:1: error: 'base' is" in error and "s0.comp" not in error


@pytest.mark.parametrize("option", ["--files", "--headers"])
def test_a_failed_export_leaves_the_old_library_and_layout(project, option):
    write_families(project, [0], "{ count: 2 }").build()
    layout = (project.folder / "kiln.layout").read_text()
    assert "cannot write" in write_families(project, [0, 1], "{ count: 2 }").write({"f": ""}).fail(option, "f/x")
    assert (project.folder / "kiln.layout").read_text() == layout


def test_a_missing_library_is_called_missing(tmp_path):
    assert "there is no library here" in kiln("ls", tmp_path / "nothing", status=1).stderr


def test_families_that_are_first_built_alone_spread_over_the_chunks(project):
    write_families(project, range(4), "{ count: 2 }")
    for number in range(4):
        project.build("--only", f"s{number}")
    assert "cannot go with --only" in project.fail("--only", "s1", "--rebalance")
    project.build("--locked")
    before = chunk_of(project.library)
    assert sorted(before.values()) == ["0", "0", "1", "1"]
    assert "families move only with" in write_families(project, range(4), "{ count: 1 }").kiln("build").stderr
    assert chunk_of(project.library) == before


def test_a_rule_that_matches_nothing_warns(project):
    assert "'dcl' matches no shader" in write_families(project, [100], "{ rules: { dcl: x } }").kiln("build").stderr


def test_levels_and_layouts_share_one_identity(project):
    quick = snapshot(write_families(project, range(3)), "quick")
    assert not (project.folder / "kiln.layout").exists()
    release = snapshot(project, "release", "--release", "--check")
    split = snapshot(write_families(project, range(3), "{ count: 3 }"), "split")
    assert len({kiln_json("verify", library)["identity"] for library in (quick, release, split)}) == 1
    assert kiln_json("ls", release)["library_bytes"] < kiln_json("ls", quick)["library_bytes"]


def test_renumbered_modules_are_valid_and_exact_ones_are_the_compilers(project):
    renumbered = write_families(project, [1]).build() and project.get("s1")
    run("spirv-val", "--target-env", "vulkan1.2", "-", input=renumbered, text=False)
    write_families(project, [1], "{ exact: true }").build()
    plain = run("glslc", "-O", "--target-env=vulkan1.2", "-DGAIN=2", project.folder / "s1.comp", "-o", "-", text=False)
    assert project.get("s1") == plain.stdout != renumbered


def test_damage_anywhere_is_an_error_that_names_the_file(project):
    write_families(project, range(2), "{ count: 2 }").build()
    for name, content in files_in(project.library).items():
        for at in [*range(0, len(content), len(content) // 12), len(content) - 1]:
            (project.library / name).write_bytes(content[:at] + bytes([content[at] ^ 4]) + content[at + 1:])
            assert name in kiln("verify", project.library, status=1).stderr
        (project.library / name).write_bytes(content[:-1])
        assert name in kiln("ls", project.library, status=1).stderr
        (project.library / name).write_bytes(content[:4] + b"\x09" + content[5:])
        assert "version 9, and this Kiln reads up to version 2" in kiln("ls", project.library, status=1).stderr
        (project.library / name).write_bytes(content)


TARGETS = "targets: { old: { env: vulkan1.0 }, new: { env: vulkan1.3 } }\n"


def test_merging_targets_gives_what_one_build_does(project, tmp_path):
    whole = snapshot(write_families(project, range(3), "{ count: 2 }", TARGETS), "whole")
    old, new = (snapshot(project, target, "--target", target) for target in ("old", "new"))
    kiln("merge", old, new, old, "-o", "merged")
    assert files_in("merged") == files_in(whole)

    edited = snapshot(project.write({"s1.comp": family(7)}), "edited", "--target", "old")
    assert "'s1' for target 'old' is also in" in kiln("merge", old, edited, "-o", "merged", status=1).stderr
    other = snapshot(write_families(Project(tmp_path / "p2"), range(3), "{}", TARGETS), "other", "--target", "new")
    assert "same layout file" in kiln("merge", old, other, "-o", "merged", status=1).stderr
    assert files_in("merged") == files_in(whole)


def test_debug_data_lies_apart_and_changes_nothing_that_ships(project):
    def build(name, debug, *arguments):
        text = f"targets: {{ a: {{ debug: {debug} }}, b: {{ env: vulkan1.3, debug: {debug} }} }}"
        shutil.rmtree(project.library, ignore_errors=True)  # Or --target would update it.
        return snapshot(write_families(project, range(2), "{ count: 2 }", text), name, *arguments)

    def debug_data(library, **options):
        return kiln("get", library, "s1", "GAIN=3", "--target", "b", "--debug", "-o", "-", text=False, **options)

    whole = build("whole", "separate")
    assert project.build()["up_to_date"]
    assert b"s1.comp" in debug_data(whole).stdout and b"s1.comp" not in project.get("s1", "--target", "b")
    kiln("merge", build("a", "separate", "--target", "a"), build("b", "separate", "--target", "b"), "-o", "merged")
    assert files_in("merged") == files_in(whole)

    plain = build("plain", "false")
    assert files_in(plain) == {name: data for name, data in files_in(whole).items() if not name.startswith("debug/")}
    assert b"no debug data" in debug_data(plain, status=1).stderr
    kiln("merge", "a", build("plain-b", "false", "--target", "b"), "-o", "mixed")
    assert b"built without debug data" in debug_data("mixed", status=1).stderr
    shutil.copytree(whole / "debug", "b/debug", dirs_exist_ok=True)
    assert b"this debug data is of library" in debug_data("b", status=1).stderr


def test_debug_data_never_replaces_a_library(project):
    write_families(project, [0]).build("-o", project.library / "debug")
    assert "another library" in write_families(project, [0], more="targets: { a: { debug: separate } }").fail()


def material(color, more=""):
    return f"parameters:\n  tint: {{ type: float3, default: [1, 1, 1] }}\noutputs:\n  base_color: {color}\n{more}"


def test_materials_keep_to_their_family_and_share_a_base_chunk(project):
    project.write({
        "kiln.yaml": """
            materials: ["**/*.material.yaml"]
            shader_maps: { where: ["HDR && INDIRECT == 'none' && SUN == 'dynamic'"], specialize: [LIGHTS] }
            chunks: { count: 2 }""",
        "rock.material.yaml": material("tint"), "sand.material.yaml": material("tint * uv0.x"),
        "red.material.yaml": "parent: rock\nset: { tint: [1, 0, 0] }"})
    old = snapshot(project, "old")
    chunks = chunk_of(old)
    assert chunks["red"] == chunks["rock"] != chunks["sand"]
    kiln("merge", *(snapshot(project, name, "--only", name) for name in chunks), "-o", "merged")
    assert files_in("merged") == files_in(old)
    project.build()

    stats = project.write({"red.material.yaml": "parent: rock\nset: { tint: [0.5, 0, 0] }"}).build()
    assert (stats["compiled"], stats["chunks"], stats["chunks_packed"]) == (0, 3, 1)
    diff = kiln_json("diff", old, project.library)
    assert [item["name"] for item in diff["changed"]] == ["red"] and diff["new_chunks"] == [chunks["rock"]]
    assert kiln_json("patch", old, project.library, "-o", "red.patch")["patch_bytes"] < 300

    project.write({"rock.material.yaml": material("tint", "usage: [static, skinned]")}).build()
    assert kiln_json("diff", old, project.library)["new_chunks"] == [chunks["rock"], "base"]
    kiln("patch", old, project.library, "-o", "skinned.patch")
    kiln("apply", old, "skinned.patch", "-o", old)
    assert files_in(old) == files_in(project.library)
