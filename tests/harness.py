"""Driving the built programs as a user does."""
import json
import os
import re
import subprocess
import tempfile
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KILN_TEST_BUILD", ROOT / "build")).resolve()
KILN = BUILD / "kiln"
SLANG = BUILD / "slang"
COMPILERS = BUILD / "compilers"
# Real files that are no part of the repository. Tests that use them skip where they are absent.
DATA = Path(os.environ.get("KILN_TEST_DATA", ROOT.parent / "shared" / "data"))


def run(*arguments, status=0, **options):
    options.setdefault("text", True)
    options.setdefault("timeout", 300)
    result = subprocess.run([str(word) for word in arguments], capture_output=True, **options)
    assert status is None or result.returncode == status, f"exit {result.returncode}\n{result.stdout}\n{result.stderr}"
    return result


def kiln(*arguments, **options):
    return run(KILN, *arguments, **options)


def kiln_json(*arguments, **options):
    return json.loads(kiln(*arguments, "--json", **options).stdout)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def compute(body="", head=""):
    """A GLSL compute shader whose `body` starts on line 4 plus the lines of `head`, and can write to `data`."""
    head += "\n" if head else ""
    return f"#version 450\n{head}layout(binding = 0) buffer Data {{ float data[]; }};\nvoid main() {{\n{body}\n}}\n"


class Project:
    def __init__(self, folder):
        self.folder, self.library = Path(folder), Path(folder) / "build" / "shaders"
        self.folder.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        """Takes a map from paths to bytes, or to text, which loses its common indentation."""
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return self

    def kiln(self, *arguments, **options):
        return kiln(*arguments, cwd=self.folder, **options)

    def build(self, *arguments, **options):
        return kiln_json("build", *arguments, cwd=self.folder, **options)

    def fail(self, *arguments, **options):
        """Builds, expects exit 1 and an untouched library, and returns stderr less its progress lines."""
        before = files_in(self.library)
        result = self.kiln("build", *arguments, status=1, **options)
        assert files_in(self.library) == before
        return re.sub(r"^ *\d+%  .*\n", "", result.stderr, flags=re.M)

    def get(self, name, *arguments):
        return kiln("get", self.library, name, *arguments, "-o", "-", text=False).stdout

    def shipped(self, *arguments):
        """Builds, and returns the loose files, which have each compiler's very bytes, by the shaders' names."""
        self.build("--files", "files", *arguments)
        files = (self.folder / "files").glob("*/*")
        return {path.stem: path.read_bytes() for path in files if path.suffix in (".spv", ".dxil", ".dxbc", ".bin")}

    def disassemble(self, name, *arguments):
        return run("spirv-dis", "-", input=self.get(name, *arguments), text=False).stdout.decode()

    def assert_as_clean_build(self, *arguments):
        with tempfile.TemporaryDirectory() as scratch:
            self.build(*arguments, "--cache", f"{scratch}/cache", "-o", f"{scratch}/library")
            assert files_in(self.library) == files_in(f"{scratch}/library")
