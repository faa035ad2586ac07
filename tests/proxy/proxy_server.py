"""A `kiln serve` of the test's own, on loopback."""
import contextlib
import os
import subprocess

import pytest
from harness import BUILD, KILN

needs_server = pytest.mark.skipif(not (BUILD / "kiln-serve.so").exists(), reason="built without gRPC")


@contextlib.contextmanager
def server(*more, **environment):
    """Gives the value of --backend that reaches it."""
    with subprocess.Popen([KILN, "serve", "--listen", "127.0.0.1:0", "--work-timeout", "300", *map(str, more)],
                          stdout=subprocess.PIPE, text=True, env={**os.environ, **environment}) as process:
        try:
            yield f"proxy:{process.stdout.readline().split()[2]},timeout=300"
        finally:
            process.kill()
