"""Files that Unreal's cooker wrote."""
from pathlib import Path

import pytest

from harness import DATA, kiln, kiln_json
from unreal_files import archive_bytes, assetinfo_path, read_maps, sorted_archive

pytestmark = pytest.mark.skipif(not (DATA / "unreal").is_dir(), reason="no real cooks: set KILN_TEST_DATA")


def cooked(name):
    [archive] = (DATA / "unreal" / name).glob("*.ushaderbytecode")
    return archive


@pytest.mark.parametrize("name", ["4.27-old", "4.27-new", "5.3-global"])
def test_the_writer_reproduces_the_cookers_bytes(name):
    archive = cooked(name)
    kiln("unreal", "merge", archive, "--keep-order", "-o", archive.name)
    assert Path(archive.name).read_bytes() == archive.read_bytes()
    assert archive_bytes(read_maps(archive)) == archive.read_bytes(), "the other tests rely on this writer"
    written, original = (assetinfo_path(path).read_text() for path in (Path(archive.name), archive))
    assert sorted(written.replace(",", "").split("\n")) == sorted(original.replace(",", "").split("\n"))


def test_info():
    info = kiln_json("unreal", "info", cooked("4.27-new"))
    assert [info[key] for key in ("maps", "shaders", "references", "shared_shaders", "raw_bytes", "codec")] == [
        32, 761, 948, 106, 4237950, "LZ4"]
    widget = "/Engine/EngineMaterials/Widget3DPassThrough"
    assert {row["name"]: row["family"] for row in info["assets"]}[f"{widget}_Masked_OneSided"] == widget
    assert kiln_json("unreal", "info", cooked("5.3-global"))["codec"] == "Oodle"
    info = kiln_json("unreal", "info", cooked("5.4-iostore"))
    assert (info["kind"], info["maps"], info["shaders"]) == ("IoStore index", 399, 5566)


def test_split_verify_and_merge():
    archive = cooked("4.27-new")
    files = [part["file"] for part in kiln_json("unreal", "split", archive, "--parts", 3, "-o", "out")["parts"]]
    assert len(files) == 3 and all("/Engine/" not in assetinfo_path(Path(file)).read_text() for file in files[1:])
    kiln("unreal", "verify", *files, "--assetinfo", assetinfo_path(archive))
    kiln("unreal", "merge", *files, "-o", archive.name)
    assert Path(archive.name).read_bytes() == sorted_archive(read_maps(archive))


def test_patch():
    old, new = cooked("4.27-old"), cooked("4.27-new")
    result = kiln_json("unreal", "patch", old, new, "-o", "patch")
    assert (result["maps"], result["bytes"]) == (6, Path("patch").stat().st_size)
    assert Path("patch").read_bytes() == sorted_archive(set(read_maps(new)) - set(read_maps(old)))
    kiln("unreal", "verify", old, "--assetinfo", assetinfo_path(new), status=1)
    kiln("unreal", "verify", old, "patch", "--assetinfo", assetinfo_path(new))
