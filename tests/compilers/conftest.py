import json
import shutil
from pathlib import Path

import pytest


class StandIn:
    def __init__(self, folder):
        self.path, self.log = folder / "bin" / "dxc", folder / "log"

    def calls(self, preprocessing=False):
        """The command lines since it was last asked."""
        lines = [json.loads(line) for line in self.log.read_text().splitlines()]
        self.log.write_text("")
        return [line for line in lines if ("-P" in line) == preprocessing]


@pytest.fixture
def dxc(tmp_path, monkeypatch):
    stand_in = StandIn(tmp_path / "sdk")
    stand_in.path.parent.mkdir(parents=True)
    for name in ("dxc", "fxc"):
        shutil.copy(Path(__file__).with_name("dxc_stand_in.py"), stand_in.path.with_name(name))
    stand_in.log.touch()
    monkeypatch.setenv("STAND_IN_LOG", str(stand_in.log))
    monkeypatch.setenv("VULKAN_SDK", str(tmp_path / "sdk"))
    return stand_in
