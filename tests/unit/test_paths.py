"""Kiln's path functions against Python's and the disk's, on generated paths and trees of links."""
import contextlib
import errno
import os
import subprocess
import tempfile
from pathlib import Path, PurePosixPath

import pytest
from hypothesis import given, strategies as st

from harness import BUILD
from properties import examples

ODD_NAMES = ["a", "b", "ab", "a b", "é", "...", "..a", "a..", ".a"]
names = st.sampled_from(["a", "b", "ab"])
parts = st.lists(st.sampled_from([*ODD_NAMES, "..", "..", ".", ""]), min_size=1, max_size=7)
relative_paths = parts.map(lambda words: "/".join(words).lstrip("/") or ".")
absolute_paths = relative_paths.map("/".__add__)
paths = relative_paths | absolute_paths
walks = st.lists(names | st.sampled_from(["..", "."]), min_size=1, max_size=4).map("/".join)
# A place, and what is made there: a folder, or a link with its target.
places = st.lists(names, min_size=1, max_size=2).map("/".join)
trees = st.lists(st.tuples(places, st.none() | walks.map(os.path.normpath)), min_size=2, max_size=8)


@pytest.fixture(scope="module")
def ask():
    with subprocess.Popen([BUILD / "tests/paths"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          encoding="utf-8") as program:
        def call(function, first, second=""):
            print(function, first, second, sep="\t", file=program.stdin, flush=True)
            return program.stdout.readline().removesuffix("\n")
        yield call


@contextlib.contextmanager
def on_disk(tree):
    """Gives the real folder that holds it."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, *"up/up/up/up/a".split("/")).resolve()
        root.mkdir(parents=True)
        # Links come last, so that nothing is made through one.
        for place, target in sorted(tree, key=lambda item: item[1] is not None):
            path = root / place
            if target is None:
                path.mkdir(parents=True, exist_ok=True)
            elif not path.parent.is_symlink() and not os.path.lexists(path):
                path.parent.mkdir(exist_ok=True)
                path.symlink_to(target)
        yield root


def is_loop(path):
    try:
        os.stat(path)
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


@examples(200)
@given(path=paths)
def test_the_normal_form_is_pythons(ask, path):
    assert ask("normal", path) == os.path.normpath(path)


@examples(200)
@given(folder=paths, path=paths)
def test_joining_and_splitting(ask, folder, path):
    assert PurePosixPath(ask("join", folder, path)) == PurePosixPath(folder, path)
    assert ask("folder", path) == (os.path.dirname(path.rstrip("/") or "/") or ".")


@examples(200)
@given(folder=absolute_paths.map(os.path.normpath), path=absolute_paths.map(os.path.normpath))
def test_the_way_between_two_places_is_pythons(ask, folder, path):
    assert ask("relative", folder, path) == os.path.relpath(path, folder)


@examples(200)
@given(folder=relative_paths.map(os.path.normpath), name=relative_paths.map(os.path.normpath))
def test_the_way_between_two_files_of_a_frozen_copy_arrives(ask, folder, name):
    root = "/.k" * 8
    assert os.path.normpath(f"{root}/{folder}/{ask('in_bundle', folder, name)}") == os.path.normpath(f"{root}/{name}")


@examples(100)
@given(tree=trees, ways=st.lists(walks, min_size=5, max_size=5))
def test_paths_through_links_lead_where_the_disk_says(ask, tree, ways):
    with on_disk(tree) as root:
        for way in ways:
            path = f"{root}/{way}"
            real = Path(os.path.realpath(path))
            assert (ask("is_within", root, path) == "yes") == (os.path.exists(path) and real.is_relative_to(root))
            if os.path.exists(path):
                assert os.path.samefile(root / ask("from_root", root, way), path)
            future = ask("future", path)
            assert future == str(real) or any(is_loop(root / place) for place, _ in tree)
