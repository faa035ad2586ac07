"""Every end-to-end test gets a folder of its own as its working folder, and a cache of its own."""
import os

import pytest

from expected_skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401
from harness import BUILD, SLANG, Project


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("KILN_") or name in ("MAKEFLAGS", "MFLAGS")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KILN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", os.pathsep.join([str(BUILD), str(SLANG), os.environ["PATH"]]))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def slangc():
    if not (SLANG / "slangc").exists():
        pytest.skip(f"no slangc: run tools/install-slang {SLANG}")
    return SLANG / "slangc"
