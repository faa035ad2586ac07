"""With $KILN_TEST_EXPECTED_SKIPS naming a file, a test fails if it skips for a reason that is not listed there.

Each line is `TESTS: REASON`, both with wildcards."""
import os
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

LIST = os.environ.get("KILN_TEST_EXPECTED_SKIPS")
EXPECTED = [line.split(": ", 1) for line in (Path(LIST).read_text().splitlines() if LIST else [])
            if line and not line.startswith("#")]


def fail_if_unexpected(report):
    if not LIST or not report.skipped:
        return
    reason = getattr(report, "wasxfail", None)
    reason = report.longrepr[2].removeprefix("Skipped: ") if reason is None else reason
    if not any(fnmatchcase(report.nodeid, tests) and fnmatchcase(reason, words) for tests, words in EXPECTED):
        report.outcome, report.longrepr = "failed", f"{LIST} does not expect this skip: {reason}"
        vars(report).pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    fail_if_unexpected((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_unexpected((yield).get_result())
