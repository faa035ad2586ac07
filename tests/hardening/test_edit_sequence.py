"""After each of a sequence of random edits, an incremental build gives the bytes and messages of a clean one."""
import pytest

from edit_sequence import Edits, Run, run_sequences


def test_random_sequences(tmp_path, slangc, dxc):
    run = Run(tmp_path.resolve())
    run_sequences(run, first_seed=1, sequences=20, length=30)
    assert {"failed", "up to date", "cached", "compiled", "from the team", "saves during a build"} <= set(+run.outcomes)
    assert run.outcomes["failed"] < run.outcomes["steps"] / 4


def test_the_comparison_notices_a_stale_build(tmp_path):
    """Here a script reads a file behind Kiln's back."""
    edits = Edits(Run(tmp_path.resolve()))
    edits.start(compiler="script", has_materials=False)
    (edits.folder / "tools/level.sh").write_text(f'LEVEL=$(wc -c < "{tmp_path}/installed/g.h")')
    edits.check()
    (tmp_path / "installed/g.h").write_text("")
    with pytest.raises(AssertionError, match="an incremental build differs in .*files/"):
        edits.check()
