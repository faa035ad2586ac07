"""make 4.4's job server, which is a fifo. Debian 12's make is older, so the test plays its part."""

import os

import pytest

from harness import compute


@pytest.mark.parametrize("folder, as_written", [("plain", "plain"), ("a b\\c", r"a\ b\\c"), ("a$b", "a$b")])
def test_workers_take_slots_from_the_fifo(project, tmp_path, folder, as_written):
    (tmp_path / folder).mkdir()
    os.mkfifo(tmp_path / folder / "fifo")
    project.write({"s.comp": compute("data[0] = N;"),
                   "kiln.yaml": f"shaders: [{{ source: s.comp, axes: {{ N: {list(range(40))} }} }}]"})
    flags = f" -j3 --jobserver-auth=fifo:{tmp_path}/{as_written}/fifo -- NOTE=--jobserver-auth=3,4"
    with open(os.open(tmp_path / folder / "fifo", os.O_RDWR | os.O_NONBLOCK), "r+b", buffering=0) as fifo:
        fifo.write(b"ab")
        os.utime(fifo.fileno(), (0, 0))
        project.build("-j", "2", env={**os.environ, "MAKEFLAGS": flags})
        # Giving a slot back writes to the fifo.
        assert os.fstat(fifo.fileno()).st_mtime > 0 and sorted(fifo.read(10)) == list(b"ab")
