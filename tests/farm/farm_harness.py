"""What the tests of farms and shared caches have in common."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from harness import KILN, ROOT, Project, compute, files_in, run

sys.path.append(str(ROOT / "bench"))
import servers  # noqa: E402

COMPILES = 6
FILES = {
    "kiln.yaml": """
        shaders:
          - { source: a.comp, axes: { GAIN: [2, 3, 4], SAME: [1, 2] } }
          - { source: b.comp, axes: { GAIN: [5, 6, 7] }, reflect: true }
    """,
    "lib/common.glsl": "float twice(float x) { return x * 2.0; }\n#ifdef CPU\n#include <float.h>\n#endif\n",
    "a.comp": compute("#if SAME > 0\ndata[0] = twice(GAIN);\n#endif", '#include "lib/common.glsl"'),
    "b.comp": compute("data[1] = twice(data[GAIN]);", '#include "lib/common.glsl"'),
}
SLANG_FILES = {
    "kiln.yaml": "shaders: [{ source: a.hlsl, stage: compute, compiler: slangc, include: [lib] }]",
    "lib/gain.hlsli": "static const float gain = 2;\n",
    "a.hlsl": '#include "gain.hlsli"\nRWBuffer<float> data;\n[numthreads(1, 1, 1)] void main() { data[0] = gain; }\n',
}


def needs(*programs):
    missing = [name for name in programs if not servers.find_program(name)]
    return pytest.mark.skipif(bool(missing), reason=f"not on the PATH: {', '.join(missing)}")


def script(path, text):
    Path(path).write_text(textwrap.dedent(text).lstrip("\n"))
    Path(path).chmod(0o755)
    return Path(path).resolve()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def certificate(folder):
    """Self-signed, for 127.0.0.1 and localhost. Returns it and its key."""
    folder.mkdir()
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:prime256v1",
        "-nodes",
        "-days",
        "2",
        "-subj",
        "/CN=localhost",
        "-addext",
        "subjectAltName=IP:127.0.0.1,DNS:localhost",
        "-keyout",
        folder / "key",
        "-out",
        folder / "pem",
    )
    return folder / "pem", folder / "key"


class Build:
    """A build of a new checkout with an empty cache, which runs while the test does things to the farm."""

    local_libraries = {}

    def __init__(self, *options, files=FILES, env=None):
        self.files, self.scratch = files, Path(tempfile.mkdtemp(dir=".")).resolve()
        self.project = Project(self.scratch / "checkout").write(files)
        self.process = subprocess.Popen(
            [KILN, "build", "--json", "--cache", self.scratch / "cache", *map(str, options)],
            cwd=self.project.folder,
            env={**os.environ, **(env or {})},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def wait(self, status=0):
        try:
            output, self.errors = self.process.communicate(timeout=240)
        finally:
            self.process.kill()
        assert self.process.returncode == status, self.errors
        return json.loads(output)

    def check(self, warning=None):
        """It must warn once, of this, or not at all, and give the bytes of a local build. Returns its counts."""
        counts = self.wait()
        warnings = [line for line in self.errors.splitlines() if "warning:" in line]
        assert len(warnings) == (warning is not None) and all(warning in line for line in warnings), self.errors
        key = json.dumps(self.files)
        if key not in self.local_libraries:
            local = Build(files=self.files)
            local.wait()
            self.local_libraries[key] = files_in(local.project.library)
        assert files_in(self.project.library) == self.local_libraries[key]
        assert not [path for path in self.scratch.glob("cache/kiln-farm/*") if path.is_dir()]
        return counts


def on_farm(spec, *options, **more):
    return Build("--farm", spec, "--no-local", *options, **more)


def check_compile_error(spec):
    files = {**FILES, "lib/common.glsl": "float twice(float x) {\n    return x * nothing;\n}\n"}
    local, remote = Build("-k", files=files).wait(1), on_farm(spec, "-k", files=files).wait(1)
    assert remote["diagnostics"] == local["diagnostics"] and remote["remote"] == remote["compiled"] > 0
    assert (local["diagnostics"][0]["file"], local["diagnostics"][0]["line"]) == ("lib/common.glsl", 2)
