"""kiln diff, patch and apply, and mounted patches."""
from pathlib import Path

import pytest

from harness import files_in, kiln, kiln_json
from library_projects import COMMON, family, get, snapshot, write_families

CHUNKS = "{ count: 2, rules: { dlc: extra } }"


@pytest.fixture(params=[(), ("--release",)], ids=["quick", "release"])
def versions(project, request):
    """v1; v2 edits a shared function; v3 adds s4, removes s0 and edits s2. Patches 2 and 3 lead to them."""
    snapshot(write_families(project, [0, 1, 2, 100], CHUNKS), "v1", *request.param)
    common = {"common.glsl": COMMON.replace("return", "x = clamp(x, 0.0, 9.0);\nreturn")}
    snapshot(project.write(common), "v2", *request.param)
    write_families(project, [1, 2, 4, 100], CHUNKS).write(common | {"s2.comp": family(2, "x = exp(x);")})
    snapshot(project, "v3", *request.param)
    kiln("patch", "v1", "v2", "-o", "2.patch")
    kiln("patch", "v2", "v3", "-o", "3.patch")


def test_patches_rebuild_the_same_bytes_and_mount(versions):
    kiln("apply", "v1", "2.patch", "-o", "out")
    assert files_in("out") == files_in("v2")
    kiln("apply", "out", "3.patch", "-o", "out")
    assert files_in("out") == files_in("v3")
    kiln("apply", "v1", "2.patch", "3.patch", "-o", "chained")
    assert files_in("chained") == files_in("v3")

    chain = ("--patch", "2.patch", "--patch", "3.patch")
    assert kiln_json("verify", "v1", *chain)["identity"] == kiln_json("verify", "v3")["identity"]
    assert "no shader is named 's0'" in kiln("get", "v1", "s0", *chain, "-o", "x", status=1).stderr
    next(Path("v1").glob("extra-*")).unlink()
    for name in ("s1", "s2", "s4"):
        assert get("v1", name, "GAIN=4", *chain) == get("v3", name, "GAIN=4")
    assert "chunk 'extra'" in kiln("get", "v1", "s100", *chain, "-o", "x", status=1).stderr

    diff = kiln_json("diff", "v2", "v3")
    names = [[item["name"] for item in diff[kind]] for kind in ("added", "changed", "removed")]
    assert names == [["s4"], ["s2"], ["s0"]]
    assert diff["added"][0]["bytes_added"] == sum(len(get("v3", "s4", f"GAIN={gain}")) for gain in (2, 3, 4))
    assert (diff["shaders_added"], diff["shaders_removed"]) == (6, 6)
    assert "changed s2 (vulkan): +3 shaders" in kiln("diff", "v2", "v3").stdout
    assert kiln("diff", "v3", "out").stdout == "The content is the same\n"


@pytest.mark.parametrize("versions", [()], indirect=True)
def test_a_wrong_patch_is_refused_and_nothing_is_lost(versions):
    whole = Path("2.patch").read_bytes()
    before = files_in("v1")

    def refused(*patches):
        error = kiln("apply", "v1", *patches, "-o", "v1", status=1).stderr
        assert files_in("v1") == before
        return error

    assert "wrong base or wrong order" in refused("3.patch", "2.patch")
    assert "has this patch already" in refused("2.patch", "3.patch", "2.patch")
    assert "no such patch" in refused("4.patch")
    assert "does not begin as" in refused("v1/manifest.kiln")
    for size in (0, 5, 20, 100, len(whole) - 1):
        Path("cut.patch").write_bytes(whole[:size])
        assert "truncated" in refused("cut.patch")
    Path("bad.patch").write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert "checksum" in refused("bad.patch")
    assert "-o FILE" in kiln("patch", "v1", "v2", "-o", "-", status=2).stderr
    assert "would overwrite" in kiln("patch", "v1", "v2", "-o", "v1/manifest.kiln", status=1).stderr
    assert files_in("v1") == before


@pytest.mark.parametrize("versions", [()], indirect=True)
@pytest.mark.parametrize("round_trips", [124, 125, 250])
def test_more_patches_than_can_be_mounted_are_applied(versions, round_trips):
    kiln("patch", "v2", "v1", "-o", "back.patch")
    chain = ["2.patch", "back.patch"] * round_trips + ["2.patch", "3.patch"]
    kiln("apply", "v1", *chain, "-o", "out")
    assert files_in("out") == files_in("v3")
    assert "has this patch already" in kiln("apply", "v1", *chain, "3.patch", "-o", "out", status=1).stderr
    assert files_in("out") == files_in("v3")


def test_a_patch_fits_the_same_content_however_it_was_packed(project):
    snapshot(write_families(project, range(3)), "old")
    snapshot(project.write({"s1.comp": family(1, "x = exp(x);")}), "new")
    snapshot(write_families(project, range(3), "{ count: 3 }"), "split", "--release")
    assert kiln_json("patch", "old", "new", "-o", "edit.patch")["patch_bytes"] < len(get("new", "s1")) / 2
    assert kiln_json("apply", "split", "edit.patch", "-o", "out")["identity"] == kiln_json("ls", "new")["identity"]
    kiln("patch", "old", "split", "-o", "layout.patch")
    kiln("apply", "old", "layout.patch", "-o", "out")
    assert files_in("out") == files_in("split")


def test_a_family_that_leaves_a_named_chunk_reaches_games_without_it(project):
    snapshot(write_families(project, [0, 100], "{ rules: { dlc: extra } }"), "old")
    snapshot(write_families(project, [0, 100], "{ count: 1 }"), "new", "--rebalance")
    kiln("patch", "old", "new", "-o", "free.patch")
    next(Path("old").glob("extra-*")).unlink()
    assert get("old", "s100", "--patch", "free.patch") == get("new", "s100")
