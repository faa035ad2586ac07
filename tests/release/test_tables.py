"""A table of variants in each version of the library format. Kiln 0.1 wrote tables/version-1. Never edit either.

Each library was built from tables/project. Its patch drops the last row, and makes the shader's 100 a 200."""
import re
from pathlib import Path

import pytest

from harness import files_in, kiln, kiln_json, run

TABLES = Path(__file__).with_name("tables")
IDENTITIES = {
    1: ("ae44791707772f7f340c244c28021899214018cc3d89862e0aa15330cda0c3b0",
        "899690dc409938cb36ffa127643dac0894bf48e694482c1ce2efb965c8babe64"),
    2: ("9455e0f9f3d035155019576dd218001739ec6c421c70b39b7912e04bec726dba",
        "6629c6940b3e424492998afa20268982549d7739e6fd99250cfb5aea2cd2939e"),
}


def library(version):
    return TABLES / f"version-{version}/library"


def constants(folder, row, *options):
    code = kiln("get", folder, "s", f"ID={row}", f"NAME=n{row}", f"KIND={row % 3}", *options, "-o", "-", text=False)
    return re.findall(r"OpConstant %int (\d+)", run("spirv-dis", "-", input=code.stdout, text=False).stdout.decode())


@pytest.mark.parametrize("version", IDENTITIES)
def test_it_opens_whole_and_its_patch_mounts_and_applies(version):
    patch = library(version).with_name("update.patch")
    assert (library(version) / "manifest.kiln").read_bytes()[4] == patch.read_bytes()[4] == version
    kiln("apply", library(version), patch, "-o", "patched")
    identities = tuple(kiln_json("verify", folder)["identity"] for folder in (library(version), "patched"))
    assert identities == IDENTITIES[version]
    assert all(str(100 + row % 3) in constants(library(version), row) for row in range(40))
    assert "202" in constants("patched", 38) == constants(library(version), 38, "--patch", patch)
    assert "one of the `variants`" in kiln("get", library(version), "s", "ID=3", "-o", "-", status=1).stderr


@pytest.mark.parametrize("old, new", [(1, 2), (2, 1)])
def test_a_patch_leads_from_one_version_to_the_other(old, new):
    assert "The content is the same" in kiln("diff", library(old), library(new)).stdout
    kiln("patch", library(old), library(new), "-o", "across.patch")
    kiln("apply", library(old), "across.patch", "-o", "patched")
    assert kiln_json("verify", "patched")["identity"] == IDENTITIES[new][0]
    assert files_in("patched")["manifest.kiln"][4] == new


def test_a_merge_writes_the_later_version():
    assert kiln_json("merge", library(1), library(2), "-o", "merged")["identity"] == IDENTITIES[2][0]
