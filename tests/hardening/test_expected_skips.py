"""CI fails on a skip that it does not expect."""
import os
import re
import sys

from harness import ROOT, run

TESTS = """
    import pytest

    @pytest.fixture
    def tool():
        pytest.skip("no tool")

    def test_listed(tool): pass
    def test_listed_for_another_reason(): pytest.skip("no time")
    def test_by_fixture(tool): pass
    def test_by_import(): pytest.importorskip("no_such_module")

    @pytest.mark.skipif(True, reason="no tool")
    def test_by_mark(): pass

    @pytest.mark.xfail
    def test_known_to_fail(): assert False
    """


def test_each_way_of_skipping(project):
    project.write({"test_a.py": TESTS, "test_b.py": "import pytest\npytest.skip('no', allow_module_level=True)\n",
                   "list": "# Why.\n\ntest_a.py::test_listed*: no to*\n"})

    def outcomes(status, **variables):
        return run(sys.executable, "-B", "-m", "pytest", "-p", "expected_skips", "--continue-on-collection-errors",
                   cwd=project.folder, status=status,
                   env={**os.environ, "PYTHONPATH": str(ROOT / "tests"), **variables}).stdout

    assert "6 skipped, 1 xfailed" in outcomes(0)
    printed = outcomes(1, KILN_TEST_EXPECTED_SKIPS="list")
    assert set(re.findall(r"^(?:FAILED|ERROR) (?:test_a.py::)?(\S+)", printed, re.M)) == {
        "test_listed_for_another_reason", "test_by_fixture", "test_by_import", "test_by_mark", "test_known_to_fail",
        "test_b.py"}
    assert "list does not expect this skip: no time" in printed
