"""After each of a sequence of random edits, an incremental build gives the bytes and messages of a clean one."""
import pytest

from edit_sequence import KINDS, run_sequence


def test_every_kind_of_edit(tmp_path):
    outcomes = run_sequence(tmp_path, len(KINDS), seed=1)
    assert {"failed", "up to date", "cached", "partly compiled"} <= outcomes.keys()


def test_the_sequence_notices_a_build_that_misses_an_edit(tmp_path):
    with pytest.raises(AssertionError, match="differs in"):
        run_sequence(tmp_path, 2, seed=1, after_copy=lambda editor: editor.save(
            "pass.hlsl", (editor.folder / "pass.hlsl").read_text().replace(" 1 ", " 2 ")))
