"""assets/project, as each version of the manifest and of the shared cache's layout holds it. Never edit those."""
import os
from pathlib import Path

import pytest

from harness import files_in, kiln

HERE = Path(__file__).parent / "assets"
ROOTS = {
    "1": "a1a0bc65eb5e20406dbac0b790a5a49d79b63bccd15bc86e52e974bac31e4c35",
    "2": "81423195c32b4832899f0dfcdff1dbcc40efcf5d83372ff310620f98ae25df79",
}


@pytest.mark.parametrize("version", ROOTS)
def test_a_pushed_tree_is_still_pulled(version):
    kiln("asset", "pull", ROOTS[version], "-o", "out", "--shared-cache", HERE / version)
    expected = files_in(HERE / "project")
    if version == "1":
        del expected["cc.sh"]  # It had no programs.
    assert files_in("out") == expected and (version == "1" or os.access("out/cc.sh", os.X_OK))
