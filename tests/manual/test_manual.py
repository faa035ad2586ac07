"""The manual's examples work, with an installed Kiln, and its links lead somewhere."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, ROOT, SLANG, kiln, run
from pages import BLOCK, read_steps, run_page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if read_steps(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, prefix, tmp_path, monkeypatch, request):
    if any("slangc" in step.command for step in read_steps(page)):
        request.getfixturevalue("slangc")
    monkeypatch.setenv("PATH", os.pathsep.join([str(prefix / "bin"), str(SLANG), os.environ["PATH"]]))
    monkeypatch.setenv("PKG_CONFIG_PATH", str(prefix / "lib/pkgconfig"))
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(prefix))
    shutil.copytree(ROOT / "examples", "reader/examples", ignore=shutil.ignore_patterns("build"))
    monkeypatch.chdir("reader")
    shutil.copy(BUILD / "example_scene", ".")
    if page.stem == "unreal":
        monkeypatch.syspath_prepend(ROOT / "tests/unreal")
        from unreal_files import game, write_cook

        write_cook(Path("Saved/Cooked/Windows/Game/Content"), *game())
    run_page(page, tmp_path / "logs")


@pytest.mark.parametrize(
    "example", ["$ false", "$ echo a\nb", "$ echo a; echo b\nb\na", "$ echo error: no\nerror: no", "$ false | cat"]
)
def test_a_wrong_example_is_noticed(example, tmp_path):
    (tmp_path / "page.md").write_text(f"```console\n{example}\n```\n")
    with pytest.raises(AssertionError, match="page.md:2"):
        run_page(tmp_path / "page.md", tmp_path / "logs")


def test_the_examples_of_the_first_help_run():
    examples = kiln("--help").stdout.split("examples:\n")[1].split("\n\n")[0]
    run("bash", "-ec", examples)
    assert Path("blur.spv").exists()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_has_every_page():
    from_readme = set()
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
            target = (page.parent / path).resolve() if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}"
            if page == PAGES[0]:
                from_readme.add(target)
    assert set(PAGES[1:]) - from_readme == set()
