"""Every end-to-end test gets a folder of its own as its working folder, and a cache of its own."""
import os
import shutil
import subprocess

import pytest

from expected_skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401
from harness import BUILD, COMPILERS, SLANG, Project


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


def installed(path):
    if not path.exists():
        pytest.skip(f"no {path.name}: run tools/install-compilers {COMPILERS}")
    return path


@pytest.fixture
def glslc():
    """Today's, where Debian's is years old."""
    return installed(COMPILERS / "shaderc/bin/glslc")


@pytest.fixture
def dxc(monkeypatch):
    """The tests' own program over the real Linux library. It is on the PATH."""
    installed(COMPILERS / "linux/libdxcompiler.so")
    monkeypatch.setenv("PATH", os.pathsep.join([str(COMPILERS / "linux"), os.environ["PATH"]]))
    return COMPILERS / "linux/dxc"


@pytest.fixture(scope="session")
def wine_prefix(tmp_path_factory):
    installed(COMPILERS / "windows/d3dcompiler_47.dll")
    if not shutil.which("wine") or not (BUILD / "kiln-compiler-host-win64.exe").exists():
        pytest.skip("no Wine or no MinGW: do ./run install windows")
    variables = {"WINEPREFIX": str(tmp_path_factory.mktemp("wine")), "WINEDEBUG": "-all",
                 "WINEDLLOVERRIDES": "mscoree,mshtml=;d3dcompiler_47=n"}
    options = {"env": os.environ | variables, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["wineserver", "--persistent"], check=True, **options)
    subprocess.run(["wine", "wineboot"], check=True, **options)
    yield variables
    subprocess.run(["wineserver", "--kill"], **options)


@pytest.fixture
def windows(wine_prefix, monkeypatch):
    """The folder of Microsoft's dxcompiler.dll and d3dcompiler_47.dll, and of the tests' dxc.exe and fxc.exe."""
    for name, value in wine_prefix.items():
        monkeypatch.setenv(name, value)
    return COMPILERS / "windows"
